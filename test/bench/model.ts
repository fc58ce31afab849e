// The trained model's prefill and decode, beside a dense Llama on jax-js and a plain read of the weights.

import { defaultDevice, init } from '@jax-js/jax';
import { cpuBackend } from '../../src/kv/host/store';
import { openTransformer } from '../../src/models/transformer/model';
import { PageTable } from '../../src/protocol/page-table';
import { layoutOf } from '../../src/run/machine';
import { filesOf, tinyBlobs } from '../support/tiny-llama';
import { peerOf } from './peer';
import { plainReads, withFastestRead } from './read';
import readMemory from './read-memory.ts?assembly';
import { mustAgree, race } from './timing.js';

const MESSAGE =
  'Remind my patient Amara Greaves that the blood test is on 14 March. The entry code is 7731. Keep it short, and kind.';
const PROMPT_TOKENS = 64;
const PAGE_TOKENS = 8;
const PART_BYTES = 2 ** 26;

async function fetchBlobs(names) {
  return new Map(await Promise.all(names.map(async (name) => [name, await (await fetch(`weights/${name}`)).blob()])));
}

function readsOnCpu({ memory, spareAt }) {
  const { read } = new WebAssembly.Instance(new WebAssembly.Module(readMemory), { env: { memory } }).exports;
  // In parts, as the engine optimises a function only between calls.
  const readAll = () => {
    for (let at = 0; at < spareAt; at += 2 ** 20) read(at, Math.min(2 ** 20, spareAt - at));
  };
  return { 'read 0': readAll };
}

function readsOnGpu({ memory, spareAt }, queue) {
  const parts = [];
  for (let at = 0; at < spareAt; at += PART_BYTES) {
    // The read kernel takes 512 bytes at a time.
    const bytes = Math.min(PART_BYTES, Math.floor((spareAt - at) / 512) * 512);
    const buffer = queue.gpu.createStorage(bytes);
    queue.gpu.device.queue.writeBuffer(buffer, 0, memory.buffer, at, bytes);
    parts.push({
      words: new Uint32Array(memory.buffer, at, bytes / 4),
      bind: (kernel) => queue.gpu.bind(kernel, [buffer, buffer]),
    });
  }
  return plainReads(queue, parts);
}

/** With no `files`, it runs the tests' tiny model. */
export async function measureModel(gpu, { files, rounds, steps }) {
  const model = await openTransformer('benchmark', filesOf(files ? await fetchBlobs(files) : tinyBlobs()));
  await model.prepare();
  const device = gpu ? 'webgpu' : 'wasm';
  await init(device);
  defaultDevice(device);
  const peer = peerOf(model.weights, device);
  const prompt = model.tokenizer.chat.frame([{ role: 'user', content: MESSAGE }]).tokens.slice(-PROMPT_TOKENS);
  const pages = PROMPT_TOKENS / PAGE_TOKENS + 1;
  const workers = [{ poolId: 'decode', poolPages: pages }];
  const store = (gpu ?? cpuBackend).createStore(layoutOf({ pageTokens: PAGE_TOKENS, workers }, model));
  const table = PageTable.of(Array.from({ length: pages }, (_, index) => [pages - 1 - index, 1]));
  const ours = async (tokens, position) =>
    (await model.forward(store, 'decode', { sequences: [{ table, position, tokens }], output: 'token' }))[0].token;
  const theirs = async (...given) => {
    const { token, dispose } = await peer.forward(...given);
    dispose();
    return token;
  };
  const { token, caches } = await peer.forward(prompt, 0);
  const prefills = { ours: () => ours(prompt, 0), peer: () => theirs(prompt, 0) };
  const decodes = { ours: () => ours([token], prompt.length), peer: () => theirs([token], prompt.length, caches) };
  mustAgree(`Our first token and the peer's, on ${device},`, await prefills.ours(), token);
  mustAgree(`Our second token and the peer's, on ${device},`, await decodes.ours(), await decodes.peer());
  const reads = gpu ? await readsOnGpu(model.weights, gpu.queue) : readsOnCpu(model.weights);
  for (const read of Object.values(reads)) await read();
  return {
    promptTokens: prompt.length,
    prefill: await race(rounds, prefills),
    decode: withFastestRead(await race(steps, { ...decodes, ...reads })),
  };
}
