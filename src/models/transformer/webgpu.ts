// The forward pass as dispatches. The kernels are in shaders/transformer.

import { remembered } from '../../base/collections';
import type { Job } from '../../kv/webgpu/jobs';
import type { Groups, Kernel } from '../../kv/webgpu/kernels';
import { GROUP_SIZE } from '../../kv/webgpu/kernels';
import type { Dispatch, GpuQueue } from '../../kv/webgpu/queue';
import type { GpuStore } from '../../kv/webgpu/store';
import type { WorkerId } from '../../protocol/workers';
import { argmax } from './choice';
import { GpuBuffers } from './gpu-buffers';
import { KERNELS } from './gpu-kernels';
import { GpuMatrix, partsOf } from './gpu-matrix';
import type { Matrix } from './matrix';
import { readRow } from './matrix';
import type { Continuation, PassToken } from './passes';
import { isCredited } from './passes';
import { rotationAt } from './rotary';
import type { Shape } from './shape';
import { layerPlane } from './shape';
import type { Layer, Weights } from './weights';

/** Threads that search the vocabulary for one row. */
const STRETCHES = 4 * GROUP_SIZE;

/** What the dispatches of one pass are sized by. */
interface PassSizes {
  rows: number;
  predicting: number;
  longest: number;
}

const across = (threads: number, rows: number): Groups => [Math.ceil(threads / GROUP_SIZE), rows];

export class GpuTransformer {
  private readonly shape: Shape;
  private readonly buffers: GpuBuffers;
  private readonly matrices = new Map<Matrix, GpuMatrix>();
  private readonly gains = new Map<number, GPUBuffer>();

  constructor(
    private readonly queue: GpuQueue,
    private readonly weights: Weights,
  ) {
    const { attentionIn, attentionOut, mlpIn, mlpOut } = weights.layers[0] as Layer;
    const widths = [attentionIn, attentionOut, mlpIn, mlpOut, weights.head].map(partsOf);
    this.shape = weights.shape;
    this.buffers = new GpuBuffers(queue.gpu, weights, Math.max(...widths.map((each) => each.SLICES * each.OUTPUTS)));
  }

  async run(pass: readonly PassToken[], store: GpuStore, pool: WorkerId): Promise<Continuation[]> {
    const { job, credits, resultWords } = this.jobFor(pass, store, pool);
    const longest = Math.max(...pass.map(({ position }) => position + 1));
    const dispatches = this.dispatchesFor({ rows: pass.length, predicting: credits.length, longest }, store, pool);
    if (credits.length === 0) {
      // A driver's watchdog ends a submit that takes long.
      this.queue.run(job, dispatches);
      this.queue.flush();
      return [];
    }
    const words = await this.queue.query(job, dispatches, resultWords);
    const numbers = new Float32Array(words.buffer, words.byteOffset, words.length);
    return credits.map(([start, end], index) => {
      const candidates = 2 * STRETCHES * index;
      const stretch = argmax(numbers.subarray(candidates, candidates + STRETCHES));
      return { token: words[candidates + STRETCHES + stretch] as number, credit: numbers.subarray(start, end) };
    });
  }

  destroy(): void {
    this.queue.flush();
    this.buffers.destroy();
  }

  /** pass.wgsl reads this. The results are each predicting row's candidates, and then each one's credit. */
  private jobFor(pass: readonly PassToken[], store: GpuStore, pool: WorkerId) {
    const { shape, weights } = this;
    const uses = pass.map(({ table, position }) => ({ table, length: position + 1 }));
    const tables = store.placeTables(pool, uses, store.layout.pageTokens);
    const predicting = pass.flatMap(({ predicts }, row) => (predicts ? [row] : []));
    const credits: [start: number, end: number][] = [];
    let [scores, resultWords] = [0, 2 * STRETCHES * predicting.length];
    const tokens = pass.flatMap(({ position, writes, predicts }, row) => {
      const words = [position, tables[row] as number, Number(writes), scores, resultWords];
      scores += shape.heads * (position + 1);
      if (predicts) credits.push([resultWords, resultWords + position + 1]);
      if (predicts) resultWords += position + 1;
      return words;
    });
    const embeddings = bitsOf(pass.map(({ token }) => readRow(weights.memory.buffer, weights.embedding, token)));
    const rotations = bitsOf(pass.map(({ position }) => rotationAt(shape.frequencies, position)));
    const job: Job = [tokens, predicting, embeddings, rotations];
    return { job, credits, resultWords };
  }

  private dispatchesFor(sizes: PassSizes, store: GpuStore, pool: WorkerId): Dispatch[] {
    const { layers, finalGains, head } = this.weights;
    const { parts, input } = this.buffers;
    const { rows, predicting } = sizes;
    const body = layers.flatMap((layer, index) => [
      this.rmsnorm(layers[index - 1]?.mlpOut, layer.attentionGains, rows),
      ...this.matmul(layer.attentionIn, rows),
      ...this.attention(index, sizes, store, pool),
      ...this.matmul(layer.attentionOut, rows),
      this.rmsnorm(layer.attentionOut, layer.mlpGains, rows),
      ...this.matmul(layer.mlpIn, rows),
      {
        kernel: this.buffers.bind(KERNELS.swiglu({ ...partsOf(layer.mlpIn), INNER: this.shape.inner }), [parts, input]),
        groups: across(this.shape.inner, rows),
      },
      ...this.matmul(layer.mlpOut, rows),
    ]);
    if (predicting === 0) return body;
    const argmaxKernel = KERNELS.argmax({ ...partsOf(head), VOCABULARY: this.shape.vocabulary, STRETCHES });
    return [
      ...body,
      this.rmsnorm(layers.at(-1)?.mlpOut, finalGains, predicting, true),
      ...this.matmul(head, predicting),
      { kernel: this.buffers.bind(argmaxKernel, [parts]), groups: across(STRETCHES, predicting) },
    ];
  }

  private attention(
    layer: number,
    { rows, predicting, longest }: PassSizes,
    store: GpuStore,
    pool: WorkerId,
  ): Dispatch[] {
    const { heads: HEADS, kvHeads: KV_HEADS, headSize: HEAD_SIZE } = this.shape;
    const { parts, queries, scores, input } = this.buffers;
    const sizes = { HEADS, KV_HEADS, HEAD_SIZE, PAGE_TOKENS: store.layout.pageTokens };
    const paged = (kernel: Kernel, buffers: GPUBuffer[], groups: Groups): Dispatch => ({
      kernel: store.bind(kernel, [[pool, layerPlane(layer)]], buffers),
      groups,
    });
    const write = KERNELS.ropeWriteKv({ ...partsOf((this.weights.layers[layer] as Layer).attentionIn), ...sizes });
    const dispatches = [
      paged(write, [parts, queries], across((HEADS / 2 + KV_HEADS) * HEAD_SIZE, rows)),
      paged(KERNELS.attentionScores(sizes), [queries, scores], across(longest, rows * HEADS)),
      { kernel: this.buffers.bind(KERNELS.attentionSoftmax({ HEADS }), [scores]), groups: across(HEADS, rows) },
      paged(KERNELS.attentionValues(sizes), [scores, input], across((HEADS * HEAD_SIZE) / 4, rows)),
    ];
    if (predicting === 0 || !isCredited(this.shape, layer)) return dispatches;
    const credit = this.buffers.bind(KERNELS.attentionCredit({ HEADS }), [scores]);
    return [...dispatches, { kernel: credit, groups: across(longest, predicting) }];
  }

  /** `added` is the matrix whose result goes into the residual first. Before the first layer there is none. */
  private rmsnorm(added: Matrix | undefined, gainsAt: number, rows: number, predicting = false): Dispatch {
    const { buffers, shape } = this;
    const gains = remembered(this.gains, gainsAt, () => buffers.upload(gainsAt, 4 * shape.hidden));
    const kernel = KERNELS.rmsnorm({
      ...(added ? partsOf(added) : { SLICES: 0, OUTPUTS: 0 }),
      HIDDEN: shape.hidden,
      EPSILON: shape.epsilon,
      PREDICTING: Number(predicting),
    });
    return { kernel: buffers.bind(kernel, [gains, buffers.parts, buffers.residual, buffers.input]), groups: [1, rows] };
  }

  private matmul(matrix: Matrix, rows: number): Dispatch[] {
    return remembered(this.matrices, matrix, () => new GpuMatrix(this.buffers, matrix)).matmul(rows);
  }
}

function bitsOf(rows: readonly Float32Array[]): Uint32Array {
  const width = rows[0]?.length ?? 0;
  const joined = new Float32Array(rows.length * width);
  for (const [index, row] of rows.entries()) joined.set(row, index * width);
  return new Uint32Array(joined.buffer);
}
