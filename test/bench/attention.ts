// One attention step over a long prompt, beside a plain read and a contiguous layout.

import { seededRandom } from '../../src/base/random';
import { ROW_WORDS } from '../../src/kv/layout';
import { Gpu } from '../../src/kv/webgpu/device';
import { defineKernel, groupsFor } from '../../src/kv/webgpu/kernels';
import { GpuQueue } from '../../src/kv/webgpu/queue';
import { GpuStore } from '../../src/kv/webgpu/store';
import { KEY_PLANE, KEY_ROWS } from '../../src/models/copy/constants';
import { copyModel } from '../../src/models/copy/model';
import { denseReply } from '../../src/models/copy/reference';
import { tokenize } from '../../src/models/copy/tokenizer';
import { PageTable } from '../../src/protocol/page-table';
import { fromRanges, toRanges } from '../../src/protocol/pages';
import { buildPrompt } from '../../src/scenario/prompt';
import readSource from './read.wgsl?raw';
import { mustAgree, race } from './timing.js';

const PAGE_TOKENS = 64;
const LOOK_UP = 'return tables[table + position / PAGE_TOKENS];';
/** The floor is the fastest of these: a thread's rows lie together, or between those of its team. */
const READ_SHAPES = [4, 32, 128].flatMap((TURNS) => [1, 8].map((TEAM_SIZE) => ({ TURNS, TEAM_SIZE })));
const readKernel = defineKernel('read', readSource, ['read']);

export async function measureAttention(gpu, tokens, rounds) {
  const random = seededRandom(1, 0);
  const prompt = buildPrompt(tokenize('Term: two years\n'), tokenize('\nTerm:'), tokens, random).tokens;
  const pages = Math.ceil(tokens / PAGE_TOKENS);
  const layout = { pageTokens: PAGE_TOKENS, workers: [{ id: 'decode', poolPages: pages }], planes: copyModel.planes };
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
    contiguous: new GpuStore(new GpuQueue(new Gpu(withoutLookUps(gpu.queue.gpu.device))), layout),
    blank: gpu.createStore(layout),
  };
  // In a blank pool every slot ties, so the kernel loads every key row, as the read does.
  const steps = {
    paged: stepOn(stores.paged, shuffled, true),
    contiguous: stepOn(stores.contiguous, inOrder, true),
    allTied: stepOn(stores.blank, shuffled, false),
  };
  mustAgree('The attention kernels', denseReply(prompt, 1)[0], await steps.paged(), await steps.contiguous());
  const reads = await readsOf(stores.contiguous, tokens);

  await race(2, { ...steps, ...reads });
  const { paged, contiguous, allTied, ...readMs } = await race(rounds, { ...steps, ...reads });
  for (const store of Object.values(stores)) store.destroy();
  return { tokens, paged, contiguous, allTied, read: Math.min(...Object.values(readMs)) };
}

/** A device that compiles the product's own kernels with the page table taken out. */
function withoutLookUps(device) {
  const createShaderModule = ({ label, code }) => {
    if (label === 'score' && !code.includes(LOOK_UP))
      throw new Error('page_at has changed, and the benchmark must follow');
    return device.createShaderModule({ label, code: code.replace(LOOK_UP, 'return position / PAGE_TOKENS;') });
  };
  const get = (_, name) =>
    name === 'createShaderModule' ? createShaderModule : (device[name].bind?.(device) ?? device[name]);
  return new Proxy(device, { get });
}

async function readsOf(store, tokens) {
  const total = (words) => words.reduce((sum, word) => (sum + word) >>> 0, 0);
  const expected = total((await store.read('decode', KEY_PLANE)).subarray(0, tokens * KEY_ROWS * ROW_WORDS));
  const reads = {};
  for (const shape of READ_SHAPES) {
    const kernel = store.bind(readKernel(shape), [['decode', KEY_PLANE]]);
    const groups = groupsFor([Math.ceil(tokens / shape.TURNS) + shape.TEAM_SIZE]);
    const read = () => store.queue.query([tokens * KEY_ROWS], [{ kernel, groups }], groups[0]);
    mustAgree('The read kernel and the keys', total(await read()), expected);
    reads[`read ${Object.values(shape)}`] = read;
  }
  return reads;
}
