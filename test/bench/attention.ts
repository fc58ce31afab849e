// One attention step over a long prompt, beside a plain read, a contiguous layout and a peer.

import { seededRandom } from '../../src/base/random';
import { compileKernels } from '../../src/kv/webgpu/kernels';
import { GpuPools } from '../../src/kv/webgpu/pools';
import { GpuQueue } from '../../src/kv/webgpu/queue';
import { KEY_ROWS, NO_CURSOR } from '../../src/models/copy/constants';
import { denseReply } from '../../src/models/copy/reference';
import { tokenize } from '../../src/models/copy/tokenizer';
import { buildPrompt } from '../../src/scenario/prompt';
import { peerAttention } from './peer';
import readSource from './read.wgsl?raw';
import { mustAgree, race } from './timing';

const PAGE_TOKENS = 64;
/** The floor is the fastest of these shapes. */
const SLOTS_PER_THREAD = [4, 32, 128];
const LOOK_UP = 'return row_at(table, position, PAGE_TOKENS);';

export async function measureAttention(gpu, tokens, rounds) {
  const random = seededRandom(1, 0);
  const prompt = buildPrompt(tokenize('Term: two years\n'), tokenize('\nTerm:'), tokens, random).tokens;
  const pages = Math.ceil(tokens / PAGE_TOKENS);
  const sizes = { pageTokens: PAGE_TOKENS, prefillPoolTokens: PAGE_TOKENS, decodePoolTokens: pages * PAGE_TOKENS };
  const inOrder = Array.from({ length: pages }, (_, page) => page);
  const unused = [...inOrder];
  const shuffled = inOrder.flatMap(() => unused.splice(random(unused.length), 1));
  const stepOn = (pools, table, written = true) => {
    const spans = [{ request: 0, table, position: 0, count: tokens }];
    if (written) pools.write('decode', spans, () => prompt);
    return async () => (await pools.attend('decode', spans, () => NO_CURSOR))[0].token;
  };
  const pools = {
    paged: await gpu.createPools(sizes),
    contiguous: new GpuPools(new GpuQueue(gpu.device, () => undefined), await contiguousKernels(gpu.device), sizes),
    blank: await gpu.createPools(sizes),
  };
  // In a blank pool every slot ties, so the kernel can pass none over.
  const steps = {
    paged: stepOn(pools.paged, shuffled),
    contiguous: stepOn(pools.contiguous, inOrder),
    allTied: stepOn(pools.blank, shuffled, false),
  };
  const bytes = await pools.contiguous.read('decode');
  const peer = await peerAttention(bytes, tokens);
  mustAgree(
    'The attention kernels',
    denseReply(prompt, 1)[0],
    await steps.paged(),
    await steps.contiguous(),
    await peer(),
  );
  const reads = await readKernels(gpu.device, bytes.keys, tokens);

  await race(2, { ...steps, ...reads });
  const { paged, contiguous, allTied, ...readMs } = await race(rounds, { ...steps, ...reads });
  const beside = await race(3, { ours: steps.paged, peer });
  for (const each of Object.values(pools)) each.destroy();
  return {
    tokens,
    paged,
    contiguous,
    allTied,
    read: Math.min(...Object.values(readMs)),
    peer: beside.peer,
    besidePeer: beside.ours,
  };
}

/** The product's own kernels, with the page table taken out. */
function contiguousKernels(device) {
  const createShaderModule = ({ label, code }) => {
    if (!code.includes(LOOK_UP)) throw new Error('slot_at has changed, and the benchmark must follow');
    return device.createShaderModule({ label, code: code.replace(LOOK_UP, 'return position;') });
  };
  return compileKernels(
    { createShaderModule, createComputePipelineAsync: (pipeline) => device.createComputePipelineAsync(pipeline) },
    PAGE_TOKENS,
  );
}

async function readKernels(device, keyBytes, tokens) {
  const queue = new GpuQueue(device, () => undefined);
  const keys = queue.createStorage(keyBytes.length);
  device.queue.writeBuffer(keys, 0, keyBytes);
  const kernel = await device.createComputePipelineAsync({
    layout: 'auto',
    compute: { module: device.createShaderModule({ code: readSource }) },
  });
  const sum = (words) => words.reduce((total, word) => (total + word) >>> 0, 0);
  const reads = {};
  for (const slots of SLOTS_PER_THREAD) {
    const groups = Math.ceil(tokens / slots / 64);
    const results = queue.createStorage(groups * 64 * 4);
    const read = (bytes) =>
      queue.query(
        Uint32Array.of(tokens * KEY_ROWS, slots * KEY_ROWS),
        [{ kernel, buffers: [keys, results], groups: [groups, 1] }],
        results,
        bytes,
      );
    mustAgree(
      'The read kernel and the keys',
      sum(new Uint32Array(await read(results.size))),
      sum(new Uint32Array(keyBytes.buffer, 0, tokens * 16)),
    );
    reads[`read ${slots}`] = () => read(4);
  }
  return reads;
}
