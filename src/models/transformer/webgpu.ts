// The forward pass as dispatches, six to a layer. The kernels are in shaders/transformer.
import argmaxSource from '../../../shaders/transformer/argmax.wgsl?raw';
import attentionSource from '../../../shaders/transformer/attention.wgsl?raw';
import attentionMergeSource from '../../../shaders/transformer/attention-merge.wgsl?raw';
import embedSource from '../../../shaders/transformer/embed.wgsl?raw';
import passSource from '../../../shaders/transformer/pass.wgsl?raw';
import { defineKernel, GROUP_SIZE, type Groups, type Kernel } from '../../kv/webgpu/kernels';
import type { Dispatch, GpuQueue, Job } from '../../kv/webgpu/queue';
import type { GpuStore } from '../../kv/webgpu/store';
import type { PoolId } from '../../protocol/workers';
import { embeddingOf } from './embedding';
import { GpuBuffers, MOST_SPLITS } from './gpu-buffers';
import { GpuProduct, type Product } from './gpu-product';
import { argmax, type Continuation, isCredited, type PassToken } from './passes';
import { rotationAt } from './rotary';
import { layerPlane, logitsOf, type Shape, slotNumbers } from './shape';
import type { Layer, Weights } from './weights';

const KERNELS = {
  embed: defineKernel<'HIDDEN'>('embed', passSource + embedSource, ['write']),
  attention: defineKernel<'HEADS' | 'KV_HEADS' | 'HEAD_SIZE' | 'PAGE_TOKENS' | 'ATTENTION_THREADS'>(
    'attention',
    passSource + attentionSource,
    ['read', 'write', 'write', 'read'],
  ),
  attentionMerge: defineKernel<'HEADS' | 'HEAD_SIZE' | 'CREDITED'>(
    'attention-merge',
    passSource + attentionMergeSource,
    ['read', 'read', 'write'],
  ),
  argmax: defineKernel<'VOCABULARY' | 'LOGITS' | 'CANDIDATES'>('argmax', argmaxSource, ['read']),
};

/** Threads that search the vocabulary for one row. */
const CANDIDATES = 8 * GROUP_SIZE;
const SOFTWARE_ATTENTION_THREADS = 16;
/** The merge goes through a row's splits one by one. */
const MOST_ROW_SPLITS = 64;

/** What the dispatches of one pass are sized by. */
interface PassSizes {
  rows: number;
  predicting: number;
  splits: number;
  /** The longest context of a row that predicts. */
  credited: number;
}

type GpuLayer = Record<'attentionIn' | 'attentionOut' | 'mlpIn' | 'mlpOut', GpuProduct>;

const across = (threads: number, rows: number): Groups => [Math.ceil(threads / GROUP_SIZE), rows];

export class GpuTransformer {
  private readonly shape: Shape;
  private readonly buffers: GpuBuffers;
  private readonly layers: GpuLayer[];
  private readonly head: GpuProduct;
  /** A workgroup of attention scores so many positions at a time, and needs a thread for every four numbers of a head. */
  private readonly attentionThreads: number;
  /** One step after another needs the same, and working them out takes longer than a fast GPU takes to run them. */
  private readonly lastDispatches = new WeakMap<GPUBuffer, { key: string; dispatches: Dispatch[] }>();

  constructor(
    private readonly queue: GpuQueue,
    private readonly weights: Weights,
  ) {
    const { shape, finalGains, head } = weights;
    this.shape = shape;
    this.buffers = new GpuBuffers(queue.gpu, shape);
    this.attentionThreads = Math.max(
      queue.gpu.isSoftware ? SOFTWARE_ATTENTION_THREADS : GROUP_SIZE,
      shape.headSize / 4,
    );
    this.layers = weights.layers.map((layer) => this.upload(layer));
    this.head = new GpuProduct(this.buffers, weights, {
      matrix: head,
      gainsAt: finalGains,
      input: this.buffers.residual,
      output: this.buffers.logits,
      finish: 'store',
      constants: { OUTPUTS: logitsOf(shape.vocabulary), PREDICTING: 1 },
    });
  }

  async run(pass: readonly PassToken[], store: GpuStore, pool: PoolId): Promise<Continuation[]> {
    const { job, dispatches, credits, resultWords } = this.plan(pass, store, pool);
    if (credits.length === 0) {
      // A driver's watchdog ends a submit that takes long.
      this.queue.run(job, dispatches);
      this.queue.flush();
      return [];
    }
    const words = await this.queue.query(job, dispatches, resultWords);
    const numbers = new Float32Array(words.buffer, words.byteOffset, words.length);
    return credits.map(([start, end], index) => {
      const scores = numbers.subarray(2 * CANDIDATES * index).subarray(0, CANDIDATES);
      const tokens = words.subarray((2 * index + 1) * CANDIDATES).subarray(0, CANDIDATES);
      const highest = scores[argmax(scores)];
      return {
        token: Math.min(...tokens.filter((_, at) => scores[at] === highest)),
        credit: numbers.subarray(start, end),
      };
    });
  }

  /** pass.wgsl reads the job. The results are each predicting row's candidates, and then each one's credit. */
  plan(pass: readonly PassToken[], store: GpuStore, pool: PoolId) {
    const { shape, weights } = this;
    const uses = pass.map(({ table, position }) => ({ table, length: position + 1 }));
    const tables = store.placeTables(pool, uses, store.layout.pageTokens);
    const predicting = pass.flatMap(({ predicts }, row) => (predicts ? [row] : []));
    const credits: [start: number, end: number][] = [];
    let [scores, resultWords] = [0, 2 * CANDIDATES * predicting.length];
    const tokens = pass.flatMap(({ position, writes, predicts }, row) => {
      const words = [position, tables[row] as number, Number(writes), Number(predicts), scores, resultWords];
      if (!predicts) return words;
      credits.push([resultWords, resultWords + position + 1]);
      [scores, resultWords] = [scores + shape.heads * (position + 1), resultWords + position + 1];
      return words;
    });
    const steps = Math.ceil(Math.max(...uses.map(({ length }) => length)) / this.attentionThreads);
    const sizes: PassSizes = {
      rows: pass.length,
      predicting: predicting.length,
      splits: Math.min(steps, MOST_ROW_SPLITS, Math.floor(MOST_SPLITS / pass.length)),
      credited: GROUP_SIZE * Math.ceil(Math.max(0, ...credits.map(([start, end]) => end - start)) / GROUP_SIZE),
    };
    const embeddings = bitsOf(pass.map((token) => embeddingOf(weights, token)));
    const rotations = bitsOf(pass.map(({ position }) => rotationAt(shape.frequencies, position)));
    const job: Job = [tokens, predicting, embeddings, rotations, sizes.rows, sizes.predicting, sizes.splits];
    const key = [pool, ...Object.values(sizes)].join();
    let last = this.lastDispatches.get(store.tablesBuffer);
    if (last?.key !== key) last = { key, dispatches: this.dispatchesFor(sizes, store, pool) };
    this.lastDispatches.set(store.tablesBuffer, last);
    return { job, dispatches: last.dispatches, credits, resultWords };
  }

  destroy(): void {
    this.queue.flush();
    this.buffers.destroy();
  }

  private upload({ attentionGains, attentionIn, attentionOut, mlpGains, mlpIn, mlpOut }: Layer): GpuLayer {
    const { residual, queries, inner } = this.buffers;
    const { shape } = this;
    const onGpu = (product: Product): GpuProduct => new GpuProduct(this.buffers, this.weights, product);
    const added = {
      input: inner,
      output: residual,
      finish: 'store',
      constants: { OUTPUTS: shape.hidden, ADDS: 1 },
    } as const;
    return {
      attentionIn: onGpu({
        matrix: attentionIn,
        gainsAt: attentionGains,
        input: residual,
        output: queries,
        finish: 'rope',
        constants: { OUTPUTS: shape.heads * shape.headSize + slotNumbers(shape) },
      }),
      attentionOut: onGpu({ matrix: attentionOut, ...added }),
      mlpIn: onGpu({
        matrix: mlpIn,
        gainsAt: mlpGains,
        input: residual,
        output: inner,
        finish: 'swiglu',
        constants: { OUTPUTS: 2 * shape.inner },
      }),
      mlpOut: onGpu({ matrix: mlpOut, ...added }),
    };
  }

  private dispatchesFor(sizes: PassSizes, store: GpuStore, pool: PoolId): Dispatch[] {
    const { buffers, shape } = this;
    const { rows, predicting } = sizes;
    const embed = buffers.bind(KERNELS.embed({ HIDDEN: shape.hidden }), [buffers.residual]);
    const body = [
      { kernel: embed, groups: across(shape.hidden, rows) },
      ...this.layers.flatMap(({ attentionOut, mlpIn, mlpOut }, layer) => [
        ...this.attention(layer, sizes, store, pool),
        ...[attentionOut, mlpIn, mlpOut].flatMap((product) => product.dispatches(rows)),
      ]),
    ];
    if (predicting === 0) return body;
    const best = KERNELS.argmax({ VOCABULARY: shape.vocabulary, LOGITS: logitsOf(shape.vocabulary), CANDIDATES });
    return [
      ...body,
      ...this.head.dispatches(predicting),
      { kernel: buffers.bind(best, [buffers.logits]), groups: across(CANDIDATES, predicting) },
    ];
  }

  private attention(layer: number, { rows, splits, credited }: PassSizes, store: GpuStore, pool: PoolId): Dispatch[] {
    const { buffers } = this;
    const { heads: HEADS, kvHeads: KV_HEADS, headSize: HEAD_SIZE } = this.shape;
    const sizes = { HEADS, KV_HEADS, HEAD_SIZE, PAGE_TOKENS: store.layout.pageTokens };
    const paged = (kernel: Kernel, others: GPUBuffer[]) => store.bind(kernel, [[pool, layerPlane(layer)]], others);
    const attend = KERNELS.attention({ ...sizes, ATTENTION_THREADS: this.attentionThreads });
    const CREDITED = Number(isCredited(this.shape, layer));
    return [
      ...(this.layers[layer] as GpuLayer).attentionIn.dispatches(rows, sizes, paged),
      {
        kernel: paged(attend, [buffers.queries, buffers.splits, buffers.scores]),
        groups: [splits * KV_HEADS * Math.ceil(HEADS / KV_HEADS / 4), rows],
      },
      {
        kernel: buffers.bind(KERNELS.attentionMerge({ HEADS, HEAD_SIZE, CREDITED }), [
          buffers.splits,
          buffers.scores,
          buffers.inner,
        ]),
        groups: across(Math.max((HEADS * HEAD_SIZE) / 4, CREDITED * credited), rows),
      },
    ];
  }
}

function bitsOf(rows: readonly Float32Array[]): Uint32Array {
  const width = rows[0]?.length ?? 0;
  const joined = new Float32Array(rows.length * width);
  for (const [index, row] of rows.entries()) joined.set(row, index * width);
  return new Uint32Array(joined.buffer);
}
