import { CpuStore } from '../../kv/host/store';
import { slotBytesOf } from '../../kv/layout';
import { GpuStore } from '../../kv/webgpu/store';
import { COPY_MODEL } from '../../protocol/models';
import type { Model } from '../model';
import { forwardAdapted } from './adapter';
import { KEY_PLANE, KEY_ROWS, VALUE_PLANE } from './circuit';
import { forwardOnCpu } from './cpu';
import { denseReply } from './reference';
import { copyTokenizer } from './tokenizer';
import { forwardOnGpu } from './webgpu';

const planes = [
  { name: KEY_PLANE, slotRows: KEY_ROWS },
  { name: VALUE_PLANE, slotRows: 1 },
];

/** Two constructed layers that finish a phrase from where it occurred before. docs/models.md defines them. */
export const copyModel: Model = {
  name: COPY_MODEL,
  trained: false,
  planes,
  slotBytes: slotBytesOf(planes),
  tokenizer: copyTokenizer,
  isHealthyReply: (prompt, reply) => denseReply(prompt, reply.length).join() === reply.join(),
  forward: (store, pool, adapted) =>
    forwardAdapted(adapted, copyTokenizer.size, (batch) => {
      if (store instanceof GpuStore) return forwardOnGpu(store, pool, batch);
      if (store instanceof CpuStore) return forwardOnCpu(store, pool, batch);
      throw new TypeError('The copy model has no kernels for this store');
    }),
};
