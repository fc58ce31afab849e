// The trained model in the browser: beside wllama on the CPU, and beside a plain read of the weights on both back ends.

import { Wllama } from '@wllama/wllama/esm/index.js';
import { cpuBackend } from '../../src/kv/host/store';
import { openTransformer } from '../../src/models/transformer/model';
import { browserThreads } from '../../src/web/worker/threads';
import { countingCalls } from '../support/gpu-calls';
import { filesOf, tinyBlobs } from '../support/tiny-llama';
import readMemory from './read-memory.ts?assembly-threads';
import { plainReads, withFastestRead } from './reads';
import { forwardOn, LLAMA_REQUEST, llamaReply, ourReplies, raceReplies } from './replies';
import { mustAgree, race } from './timing.js';

const PART_BYTES = 2 ** 26;
const CONTEXT_TOKENS = 64;
/** A reply on a software adapter is slow, and a few tokens show that it is right. */
const GPU_REPLY_TOKENS = 3;

const blobAt = async (path) => (await fetch(path)).blob();

/** In parts, as the engine optimises a function only between calls. */
const READER = `let read;
onmessage = ({ data: { module, memory, from, to, streams } }) => {
  read ??= new WebAssembly.Instance(module, { env: { memory } }).exports.read;
  for (let at = from; at < to; at += 2 ** 20) read(at, Math.min(2 ** 20, to - at), streams);
  postMessage(true);
};`;

/** On as many threads as the model has, in one stream each or in four. */
function readsOnCpu({ memory: own, spareAt }, threads) {
  const pages = Math.ceil(spareAt / 2 ** 16);
  // A model with one thread has a memory that no worker can reach.
  const memory = threads > 1 ? own : new WebAssembly.Memory({ initial: pages, maximum: pages, shared: true });
  if (memory !== own) new Uint8Array(memory.buffer).set(new Uint8Array(own.buffer, 0, spareAt));
  const module = new WebAssembly.Module(readMemory);
  const workers = Array.from({ length: threads }, () => new Worker(URL.createObjectURL(new Blob([READER]))));
  const edge = (index) => 256 * Math.floor((index * spareAt) / threads / 256);
  const readIn = (streams) => () =>
    Promise.all(
      workers.map((worker, index) => {
        worker.postMessage({ module, memory, from: edge(index), to: edge(index + 1), streams });
        return new Promise((done) => worker.addEventListener('message', done, { once: true }));
      }),
    );
  return { 'read 1': readIn(1), 'read 4': readIn(4) };
}

function readsOnGpu({ memory, spareAt }, queue) {
  const parts = [];
  for (let at = 0; at < spareAt; at += PART_BYTES) {
    const words = new Uint32Array(memory.buffer, at, Math.min(PART_BYTES, spareAt - at) / 4).slice();
    const buffer = queue.gpu.createStorage(words.byteLength);
    queue.gpu.device.queue.writeBuffer(buffer, 0, words);
    parts.push({ words, bind: (kernel) => queue.gpu.bind(kernel, [buffer, buffer]) });
  }
  return plainReads(queue, parts);
}

async function wllamaReplies(threads) {
  const wllama = new Wllama({ default: new URL('wllama.wasm', location.href).href }, { suppressNativeLog: true });
  await wllama.loadModel([await blobAt('model.gguf')], { n_threads: threads, n_gpu_layers: 0, n_ctx: 256 });
  mustAgree('Our threads and wllama’s', threads, wllama.getNumThreads());
  return async () => llamaReply(await wllama.createCompletion(LLAMA_REQUEST));
}

async function open(files) {
  const blobs = files && new Map(await Promise.all(files.map(async (name) => [name, await blobAt(`weights/${name}`)])));
  const model = await openTransformer('benchmark', filesOf(blobs ?? tinyBlobs()), browserThreads());
  await model.prepare();
  return model;
}

async function stepBesideReads(model, backend, reads, steps) {
  const forward = forwardOn(model, backend, CONTEXT_TOKENS + 1);
  const contenders = { ours: () => forward([1], CONTEXT_TOKENS), ...reads };
  await race(2, contenders);
  return { step: contenders.ours, ms: withFastestRead(await race(steps, contenders)) };
}

export async function measureModelOnCpu({ files, rounds, steps }) {
  const model = await open(files);
  const threads = model.threads.count;
  const { ms: step } = await stepBesideReads(model, cpuBackend, readsOnCpu(model.weights, threads), steps);
  const contenders = { ours: ourReplies(model, cpuBackend), peer: await wllamaReplies(threads) };
  return { threads, ...(await raceReplies(rounds, contenders)), step };
}

/** With no `files`, it runs the tests' tiny model. */
export async function measureModelOnGpu(gpu, { files, rounds, steps }) {
  const model = await open(files);
  const replies = await raceReplies(rounds, { ours: ourReplies(model, gpu, GPU_REPLY_TOKENS) });
  mustAgree(
    'The replies on webgpu and cpu',
    replies.text,
    (await ourReplies(model, cpuBackend, GPU_REPLY_TOKENS)()).text,
  );
  const { step, ms } = await stepBesideReads(model, gpu, await readsOnGpu(model.weights, gpu.queue), steps);
  return { ...replies, step: ms, dispatches: (await countingCalls(step)).calls.dispatches };
}
