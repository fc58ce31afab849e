// A trained model of the Llama architecture. docs/trained-model.md describes it.

import { remembered, sum } from '../../base/collections';
import { inputError } from '../../base/errors';
import { count, megabytes } from '../../base/format';
import { required } from '../../base/required';
import { CpuStore } from '../../kv/host/store';
import { checkPages, ROW_WORDS, type SlotPlane, slotBytesOf } from '../../kv/layout';
import type { KvStore } from '../../kv/store';
import type { Gpu } from '../../kv/webgpu/device';
import type { GpuQueue } from '../../kv/webgpu/queue';
import { GpuStore } from '../../kv/webgpu/store';
import type { EngineConfig } from '../../protocol/config';
import { hostPages, poolsOf } from '../../protocol/fleet';
import type { PoolId } from '../../protocol/workers';
import type { ForwardBatch, Model, Prediction } from '../model';
import type { Tokenizer } from '../tokenizer';
import { CpuTransformer, scratchBytes } from './cpu';
import { CpuPool } from './cpu-pool';
import type { ModelFiles } from './files';
import { argmax, type Continuation, MOST_POOL_TOKENS, type PassToken, passesOf, predictionOf } from './passes';
import { isDenseAnswer } from './reference';
import { openTensors, type Tensors } from './safetensors';
import { layerPlane, readShape, type Shape, slotNumbers } from './shape';
import { ONE_THREAD, type Threads } from './threads';
import { readTokenizer } from './tokenizer';
import { GpuTransformer } from './webgpu';
import { readWeights, type Weights } from './weights';

/** Reads only the small files. The weights wait for `prepare`, so that a mistake is found before they are fetched. */
export async function openTransformer(name: string, files: ModelFiles, threads = ONE_THREAD): Promise<Transformer> {
  const shape = await readShape(files);
  return new Transformer(name, shape, await readTokenizer(files, shape), () => openTensors(files), threads);
}

export class Transformer implements Model {
  readonly planes: readonly SlotPlane[];
  readonly slotBytes: number;
  readonly trained = true;
  private loaded: { weights: Weights; cpu: CpuTransformer } | undefined;
  private readonly pools = new WeakMap<ArrayBufferLike, CpuPool>();
  private readonly gpus = new Map<Gpu, GpuTransformer>();

  constructor(
    readonly name: string,
    readonly shape: Shape,
    readonly tokenizer: Tokenizer,
    private readonly openTensors: () => Promise<Tensors>,
    readonly threads: Threads,
  ) {
    const slotRows = slotNumbers(shape) / ROW_WORDS;
    this.planes = Array.from({ length: shape.layers }, (_, layer) => ({ name: layerPlane(layer), slotRows }));
    this.slotBytes = slotBytesOf(this.planes);
  }

  get weights(): Weights {
    return required(this.loaded, 'weights').weights;
  }

  readonly hostMemory = (bytes: number): Uint8Array => {
    const pool = new CpuPool(this.shape, bytes);
    this.pools.set(pool.bytes.buffer, pool);
    return pool.bytes;
  };

  checkFits(lanes: readonly EngineConfig[]): void {
    checkPoolsFit(lanes, this.slotBytes);
  }

  async prepare(): Promise<void> {
    if (this.loaded) return;
    const { shape, threads } = this;
    const weights = await readWeights(
      await this.openTensors(),
      shape,
      scratchBytes(shape, threads.count),
      threads.count > 1,
    );
    this.loaded = { weights, cpu: new CpuTransformer(weights, threads) };
    await this.loaded.cpu.started;
  }

  isHealthyReply(prompt: ArrayLike<number>, reply: readonly number[], adapter?: string): boolean {
    return isDenseAnswer(required(this.loaded, 'weights').cpu, this.shape, prompt, reply, adapter);
  }

  async forward(store: KvStore, pool: PoolId, batch: ForwardBatch): Promise<Prediction[]> {
    const run = this.runnerFor(store, pool);
    const passes: ReturnType<typeof run>[] = [];
    for (const pass of passesOf(batch, store.layout.pageTokens)) {
      // A long prompt takes the CPU many seconds, in which a server must still answer and a page still hear.
      if (passes.length > 0 && store instanceof CpuStore) await new Promise((resume) => setTimeout(resume));
      passes.push(run(pass));
    }
    return (await Promise.all(passes)).flat().map(predictionOf);
  }

  /** The first call copies the weights to that GPU. */
  on(queue: GpuQueue): GpuTransformer {
    return remembered(this.gpus, queue.gpu, () => new GpuTransformer(queue, this.weights));
  }

  /** Frees the copies of the weights on GPUs, and ends the CPU's helpers. */
  destroy(): void {
    this.loaded?.cpu.stopHelpers();
    for (const onGpu of this.gpus.values()) onGpu.destroy();
    this.gpus.clear();
  }

  private runnerFor(store: KvStore, poolId: PoolId): (pass: PassToken[]) => Continuation[] | Promise<Continuation[]> {
    if (store instanceof GpuStore) return (pass) => this.on(store.queue).run(pass, store, poolId);
    const { cpu } = required(this.loaded, 'weights');
    if (!(store instanceof CpuStore)) throw new TypeError('The transformer has no kernels for this store');
    const planes = this.planes.map(({ name }) => store.plane(poolId, name).words);
    const pool = required(this.pools.get(required(planes[0], 'plane').buffer), 'pool');
    const memory = { pool, pageTokens: store.layout.pageTokens, planes: planes.map((plane) => plane.byteOffset) };
    return (pass) => {
      for (const table of new Set(pass.map((token) => token.table))) checkPages(store.layout, poolId, table.slice());
      return cpu.run(pass, memory).map(({ logits, credit }) => ({ token: argmax(logits), credit }));
    };
  }
}

/** For every pool of every lane, as a server keeps them all. */
const MOST_BYTES = 4e9;

function checkPoolsFit(lanes: readonly EngineConfig[], slotBytes: number): void {
  const bytes = slotBytes * sum(lanes.flatMap((lane) => poolsOf(lane).map(({ pages }) => pages * lane.pageTokens)));
  if (bytes > MOST_BYTES) {
    throw inputError(
      `The pools are too large for memory: at ${count(slotBytes)} bytes a token they would take ${megabytes(bytes)}. ` +
        `With this model, the pools of all lanes together may hold ${count(Math.floor(MOST_BYTES / slotBytes))} tokens.`,
      'deployment',
    );
  }
  const tooLarge = `too large. With a trained model a pool holds up to ${count(MOST_POOL_TOKENS)} tokens.`;
  for (const lane of lanes) {
    const { workers, pageTokens } = lane;
    if (hostPages(lane) * pageTokens > MOST_POOL_TOKENS)
      throw inputError(`is ${tooLarge}`, 'deployment.hostPoolTokens');
    const large = workers.find(({ poolPages }) => poolPages * pageTokens > MOST_POOL_TOKENS);
    if (!large) continue;
    throw inputError(
      `${large.index === 0 ? 'is' : `or the pool of ${large.id} is`} ${tooLarge}`,
      `deployment.${large.role}PoolTokens`,
    );
  }
}
