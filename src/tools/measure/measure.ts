// "Measure this machine": whether WebGPU gives the CPU's results here, and how near its kernels come to the speed of its memory.

import { sum } from '../../base/collections';
import { seededRandom } from '../../base/random';
import { cpuBackend } from '../../kv/host/store';
import { type Backend, GpuUnavailableError, type KvStore } from '../../kv/store';
import type { GpuBackend } from '../../kv/webgpu/backend';
import type { Dispatch, GpuQueue } from '../../kv/webgpu/queue';
import { GpuStore } from '../../kv/webgpu/store';
import { generatedModel } from '../../models/transformer/generated';
import { blockBytes, type Matrix } from '../../models/transformer/matrix';
import type { Transformer } from '../../models/transformer/model';
import { PASS_TOKENS, type PassToken } from '../../models/transformer/passes';
import { layerPlane } from '../../models/transformer/shape';
import type { Threads } from '../../models/transformer/threads';
import { PageTable } from '../../protocol/page-table';
import { toRanges } from '../../protocol/pages';
import type { PoolId } from '../../protocol/workers';
import type { RunProgress } from '../../run/progress';
import { runScenario } from '../../run/scenario';
import { BUILT_INS } from '../../scenario/built-ins';
import { planScenario } from '../../scenario/plan';
import { READ_SHAPES, readWork, type Work } from './read';

/** With these, the weights and the pool are each too large for a GPU's caches. */
const SIZES = { layers: 12, contextTokens: 8_192, readBytes: 2 ** 27 };
const PAGE_TOKENS = 16;
const POOL = 'decode' as PoolId;
/** Long enough that the wait for an answer, 100 ms in Firefox, is a small part. A driver's watchdog allows about 2 s. */
const SUBMIT_MS = 400;
const MOST_DISPATCHES = 20_000;
/** Back ends add up in different orders. A wrong kernel is out by far more. */
const MOST_DIFFERENCE = 1e-3;
const STEPS = 7;

/** Tokens a second. */
interface Pace {
  prefill: number;
  decode: number;
}

export interface GpuMeasurement extends Pace {
  adapter: string;
  isSoftware: boolean;
  /** The copy model's run of `leak`, and the transformer's tokens, keys and values. */
  agrees: { copyModel: boolean; transformer: boolean; largestDifference: number };
  bytesPerSecond: { read: number; matvec: number; attention: number };
  /** A multiplication and an addition count as two. */
  matmulFlops: number;
}

export interface Measurement {
  layers: number;
  contextTokens: number;
  cpu: Pace & { threads: number };
  /** Or why WebGPU could not be measured. */
  gpu: GpuMeasurement | string;
}

type Report = (progress: RunProgress) => Promise<void>;

export async function measureMachine(
  openGpu: () => Promise<GpuBackend>,
  threads: Threads,
  report: Report,
  sizes = SIZES,
): Promise<Measurement> {
  let steps = 0;
  const doing = (label: string): Promise<void> => report({ fraction: steps++ / STEPS, label });
  const model = generatedModel(sizes.layers, threads);
  try {
    await doing('Making up a model');
    await model.prepare();
    await doing('Timing the CPU');
    const onCpu = await runOn(model, cpuBackend);
    const gpu = await openGpu()
      .then((backend) => measureGpu(backend, model, onCpu, sizes, doing))
      .catch((error) => {
        if (error instanceof GpuUnavailableError) return error.message;
        throw error;
      });
    return {
      layers: sizes.layers,
      contextTokens: sizes.contextTokens,
      cpu: { ...onCpu.pace, threads: threads.count },
      gpu,
    };
  } finally {
    model.destroy();
  }
}

async function measureGpu(
  backend: GpuBackend,
  model: Transformer,
  onCpu: Awaited<ReturnType<typeof runOn>>,
  sizes: typeof SIZES,
  doing: (label: string) => Promise<void>,
): Promise<GpuMeasurement> {
  await doing('Comparing WebGPU with the CPU');
  const plan = planScenario(BUILT_INS.get('leak'));
  const digestsOn = async (each: Backend) => (await runScenario(plan, each)).lanes.map(({ digest }) => digest).join();
  const copyModel = (await digestsOn(backend)) === (await digestsOn(cpuBackend));
  const onGpu = await runOn(model, backend);
  const largestDifference = onCpu.lastLayer.reduce(
    (most, number, at) => Math.max(most, Math.abs(number - (onGpu.lastLayer[at] as number))),
    0,
  );
  const transformer = onGpu.tokens.join() === onCpu.tokens.join() && largestDifference <= MOST_DIFFERENCE;

  await doing('Reading memory');
  const read = await readRate(backend.queue, sizes.readBytes);
  return {
    adapter: backend.detail,
    isSoftware: backend.isSoftware,
    agrees: { copyModel, transformer, largestDifference },
    ...onGpu.pace,
    ...(await kernelRates(backend.queue, model, sizes.contextTokens, read, doing)),
  };
}

function layoutFor({ planes, hostMemory }: Transformer, tokens: number) {
  return { pageTokens: PAGE_TOKENS, pools: [{ id: POOL, pages: Math.ceil(tokens / PAGE_TOKENS) }], planes, hostMemory };
}

/** Its pages run backwards, so that no two neighbours lie in order. */
function tableOf({ layout }: KvStore): PageTable {
  const pages = sum(layout.pools.map((pool) => pool.pages));
  return PageTable.of(toRanges(Array.from({ length: pages }, (_, index) => pages - 1 - index)));
}

/** One prompt and the step after it, as a scenario would ask for them. */
async function runOn(model: Transformer, backend: Backend) {
  const store = backend.createStore(layoutFor(model, PASS_TOKENS + 1));
  try {
    const [table, random] = [tableOf(store), seededRandom(1, 0)];
    const prompt = Array.from({ length: PASS_TOKENS }, () => random(model.shape.vocabulary));
    const next = async (position: number, tokens: number[]) =>
      (await model.forward(store, POOL, { sequences: [{ table, position, tokens }], output: 'token' }))[0]?.token;
    const prefill = await quickest(() => next(0, prompt));
    const decode = await quickest(() => next(prompt.length, prompt.slice(-1)));
    const lastLayer = new Float32Array((await store.read(POOL, layerPlane(model.shape.layers - 1))).buffer);
    return {
      tokens: [prefill.result, decode.result],
      lastLayer,
      pace: { prefill: (1000 * prompt.length) / prefill.ms, decode: 1000 / decode.ms },
    };
  } finally {
    store.destroy();
  }
}

async function readRate(queue: GpuQueue, bytes: number): Promise<number> {
  const buffer = queue.gpu.createStorage(bytes);
  try {
    const rates: number[] = [];
    for (const shape of READ_SHAPES) {
      const work = readWork(shape, bytes, (kernel) => queue.gpu.bind(kernel, [buffer, buffer]));
      rates.push(bytes / (await secondsFor(queue, work)));
    }
    return Math.max(...rates);
  } finally {
    buffer.destroy();
  }
}

/** Each kind of kernel is taken out of a real pass, with every layer's, and timed alone. */
async function kernelRates(
  queue: GpuQueue,
  model: Transformer,
  contextTokens: number,
  read: number,
  doing: (label: string) => Promise<void>,
) {
  const store = new GpuStore(queue, layoutFor(model, contextTokens));
  const table = tableOf(store);
  const tokenAt = (position: number, predicts: boolean): PassToken => ({
    token: 1,
    table,
    position,
    writes: true,
    predicts,
  });
  const secondsOf = (pass: PassToken[], label: 'attention' | 'mat'): Promise<number> => {
    const { job, dispatches, resultWords } = model.on(queue).plan(pass, store, POOL);
    const chosen = dispatches.filter(({ kernel }) => kernel.pipeline.label.startsWith(label));
    return secondsFor(queue, [job, chosen, Math.max(1, resultWords)]);
  };
  const { layers, head } = model.weights;
  const matrices = layers.flatMap(({ attentionIn, attentionOut, mlpIn, mlpOut }) => [
    attentionIn,
    attentionOut,
    mlpIn,
    mlpOut,
  ]);
  const bytesOf = (some: Matrix[]): number => sum(some.map((matrix) => matrix.blocks * blockBytes(matrix)));
  try {
    const step = [tokenAt(contextTokens - 1, true)];
    await doing('Timing attention');
    const attention = (contextTokens * model.slotBytes) / (await secondsOf(step, 'attention'));
    await doing('Timing the matrix product for one token');
    const matvec = bytesOf([...matrices, head]) / (await secondsOf(step, 'mat'));
    await doing('Timing the matrix product for a prompt');
    const prompt = Array.from({ length: PASS_TOKENS }, (_, position) => tokenAt(position, false));
    // A weight is two bytes, and takes two operations for each token.
    const matmulFlops = (PASS_TOKENS * bytesOf(matrices)) / (await secondsOf(prompt, 'mat'));
    return { bytesPerSecond: { read, matvec, attention }, matmulFlops };
  } finally {
    store.destroy();
  }
}

/** The work is repeated within one submit, more often each time, until that takes long enough to time. */
async function secondsFor(queue: GpuQueue, [job, dispatches, resultWords]: Work): Promise<number> {
  const most = Math.floor(MOST_DISPATCHES / dispatches.length);
  const msFor = async (repeats: number): Promise<number> =>
    (await timed(() => queue.query(job, Array<Dispatch[]>(repeats).fill(dispatches).flat(), resultWords))).ms;
  // The first may wait for a kernel to be compiled. Where even that cannot explain it, there is no time for a second.
  const firstMs = await msFor(1);
  if (firstMs > 5 * SUBMIT_MS) return firstMs / 1000;
  for (let repeats = 1; ; ) {
    const ms = await msFor(repeats);
    if (ms > SUBMIT_MS / 2 || repeats === most) return ms / repeats / 1000;
    repeats = Math.min(most, Math.ceil(repeats * Math.min(16, SUBMIT_MS / ms)));
  }
}

/** The first run compiles the kernels, so there is a second unless the machine is very slow. */
async function quickest<Result>(run: () => Promise<Result>): Promise<{ ms: number; result: Result }> {
  const first = await timed(run);
  const later: number[] = [];
  while (first.ms < 10 * SUBMIT_MS && sum(later) < 2 * SUBMIT_MS) later.push((await timed(run)).ms);
  return { ms: Math.min(first.ms, ...later), result: first.result };
}

async function timed<Result>(run: () => Promise<Result>): Promise<{ ms: number; result: Result }> {
  const startMs = performance.now();
  const result = await run();
  return { ms: performance.now() - startMs, result };
}
