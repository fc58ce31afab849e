// One attention step over a long prompt, beside a plain read and a contiguous layout.

import { seededRandom } from '../../src/base/random';
import { ROW_WORDS } from '../../src/kv/layout';
import { Gpu } from '../../src/kv/webgpu/device';
import { GpuQueue } from '../../src/kv/webgpu/queue';
import { GpuStore } from '../../src/kv/webgpu/store';
import { KEY_PLANE, KEY_ROWS } from '../../src/models/copy/circuit';
import { copyModel } from '../../src/models/copy/model';
import { denseReply } from '../../src/models/copy/reference';
import { copyTokenizer } from '../../src/models/copy/tokenizer';
import { PageTable } from '../../src/protocol/page-table';
import { fromRanges, toRanges } from '../../src/protocol/pages';
import { padPrompt } from '../../src/scenario/prompt';
import { plainReads, withFastestRead } from './reads';
import { mustAgree, race } from './timing.js';

const PAGE_TOKENS = 64;
const LOOK_UP = 'return tables[table + position / PAGE_TOKENS];';

export async function measureAttention(gpu, tokens, rounds) {
  const random = seededRandom(1, 0);
  const [head, tail] = ['Term: two years\n', '\nTerm:'].map(copyTokenizer.encode);
  const framed = { tokens: [...copyTokenizer.startTokens, ...head, ...tail], typed: { position: 1, count: 0 } };
  const prompt = padPrompt(copyTokenizer, framed, 1 + head.length, tokens, random).tokens;
  const pages = Math.ceil(tokens / PAGE_TOKENS);
  const layout = { pageTokens: PAGE_TOKENS, pools: [{ id: 'decode', pages }], planes: copyModel.planes };
  const inOrder = PageTable.of([[0, pages]]);
  const unused = fromRanges(inOrder.slice());
  const shuffled = PageTable.of(toRanges([...unused].flatMap(() => unused.splice(random(unused.length), 1))));
  const stepOn = (store, table, written) => {
    if (written)
      void copyModel.forward(store, 'decode', { sequences: [{ table, position: 0, tokens: prompt }], output: 'none' });
    const batch = {
      sequences: [{ table, position: tokens - 1, tokens: written ? prompt.subarray(-1) : [] }],
      output: 'token',
    };
    return async () => (await copyModel.forward(store, 'decode', batch))[0].token;
  };
  const stores = {
    paged: gpu.createStore(layout),
    contiguous: new GpuStore(new GpuQueue(new Gpu(withoutLookUps(gpu.queue.gpu.device), gpu.isSoftware)), layout),
    blank: gpu.createStore(layout),
  };
  // In a blank pool every slot ties, so the kernel loads every key row, as the read does.
  const steps = {
    paged: stepOn(stores.paged, shuffled, true),
    contiguous: stepOn(stores.contiguous, inOrder, true),
    allTied: stepOn(stores.blank, shuffled, false),
  };
  mustAgree('The attention kernels', denseReply(prompt, 1)[0], await steps.paged(), await steps.contiguous());
  const keys = (await stores.contiguous.read('decode', KEY_PLANE)).subarray(0, tokens * KEY_ROWS * ROW_WORDS);
  const bind = (kernel) => stores.contiguous.bind(kernel, [['decode', KEY_PLANE]]);
  const reads = await plainReads(stores.contiguous.queue, [{ words: keys, bind }]);

  await race(2, { ...steps, ...reads });
  const ms = withFastestRead(await race(rounds, { ...steps, ...reads }));
  for (const store of Object.values(stores)) store.destroy();
  return { tokens, ...ms };
}

/** A device that compiles the product's own kernels with the page table taken out. */
function withoutLookUps(device) {
  const createShaderModule = ({ label, code }) => {
    if (label === 'attention-scores' && !code.includes(LOOK_UP))
      throw new Error('page_at has changed, and the benchmark must follow');
    return device.createShaderModule({ label, code: code.replace(LOOK_UP, 'return position / PAGE_TOKENS;') });
  };
  const get = (_, name) =>
    name === 'createShaderModule' ? createShaderModule : (device[name].bind?.(device) ?? device[name]);
  return new Proxy(device, { get });
}
