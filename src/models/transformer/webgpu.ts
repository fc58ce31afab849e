// The forward pass as dispatches. The kernels are in shaders/transformer.
import argmaxSource from '../../../shaders/transformer/argmax.wgsl?raw';
import attentionCreditSource from '../../../shaders/transformer/attention-credit.wgsl?raw';
import attentionScoresSource from '../../../shaders/transformer/attention-scores.wgsl?raw';
import attentionSoftmaxSource from '../../../shaders/transformer/attention-softmax.wgsl?raw';
import attentionValuesSource from '../../../shaders/transformer/attention-values.wgsl?raw';
import matmulSource from '../../../shaders/transformer/matmul.wgsl?raw';
import partsSource from '../../../shaders/transformer/parts.wgsl?raw';
import passSource from '../../../shaders/transformer/pass.wgsl?raw';
import rmsnormSource from '../../../shaders/transformer/rmsnorm.wgsl?raw';
import ropeWriteKvSource from '../../../shaders/transformer/rope-write-kv.wgsl?raw';
import swigluSource from '../../../shaders/transformer/swiglu.wgsl?raw';
import { remembered } from '../../base/collections';
import type { BoundKernel, Gpu } from '../../kv/webgpu/device';
import { declareConstants, defineKernel, GROUP_SIZE, type Groups, type Kernel } from '../../kv/webgpu/kernels';
import type { Dispatch, GpuQueue, Job } from '../../kv/webgpu/queue';
import type { GpuStore } from '../../kv/webgpu/store';
import type { PoolId } from '../../protocol/workers';
import { BLOCK_OUTPUTS, blockBytes, type Matrix, readRow } from './matrix';
import { argmax, type Continuation, isCredited, PASS_TOKENS, type PassToken, passScores } from './passes';
import { rotationAt } from './rotary';
import { layerPlane, type Shape } from './shape';
import type { Layer, Weights } from './weights';

type Parts = 'SLICES' | 'OUTPUTS';
type Attention = 'HEADS' | 'KV_HEADS' | 'HEAD_SIZE' | 'PAGE_TOKENS';

const KERNELS = {
  rmsnorm: defineKernel<Parts | 'HIDDEN' | 'EPSILON' | 'PREDICTING'>('rmsnorm', passSource + rmsnormSource, [
    'read',
    'read',
    'write',
    'write',
  ]),
  ropeWriteKv: defineKernel<Parts | Attention>('rope-write-kv', passSource + partsSource + ropeWriteKvSource, [
    'read',
    'write',
    'write',
  ]),
  attentionScores: defineKernel<Attention>('attention-scores', passSource + attentionScoresSource, [
    'read',
    'write',
    'read',
  ]),
  attentionSoftmax: defineKernel<'HEADS'>('attention-softmax', passSource + attentionSoftmaxSource, ['write']),
  attentionValues: defineKernel<Attention>('attention-values', passSource + attentionValuesSource, [
    'read',
    'write',
    'read',
  ]),
  attentionCredit: defineKernel<'HEADS'>('attention-credit', passSource + attentionCreditSource, ['read']),
  swiglu: defineKernel<Parts | 'INNER'>('swiglu', partsSource + swigluSource, ['read', 'write']),
  argmax: defineKernel<Parts | 'VOCABULARY' | 'STRETCHES'>('argmax', partsSource + argmaxSource, ['read']),
};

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

  async run(pass: readonly PassToken[], store: GpuStore, pool: PoolId): Promise<Continuation[]> {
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
  private jobFor(pass: readonly PassToken[], store: GpuStore, pool: PoolId) {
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

  private dispatchesFor(sizes: PassSizes, store: GpuStore, pool: PoolId): Dispatch[] {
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
    pool: PoolId,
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

const BLOCK_THREADS = 4;
/** A matrix with fewer tiles than this is sliced by its inputs, while a slice stays worth its partial sums. */
const WANTED_THREADS = 1_024;
const SHORTEST_SLICE = 64;
/** WebGPU's default limit for a binding. A larger matrix goes in pieces. */
const PIECE_BYTES = 2 ** 27;
const TOKENS_AT_ONCE = [1, 2, 4, 8];

const matmulKernel = defineKernel<
  'INPUTS' | 'WEIGHT_BYTES' | 'SLICES' | 'OUTPUTS' | 'SLICE_FOURS' | 'FIRST_BLOCK' | 'BLOCKS' | 'TOKENS'
>('matmul', declareConstants({ PASS_TOKENS }) + matmulSource, ['read', 'read', 'write']);

/** How a matrix's result lies in the buffer of parts: for each row, so many slices of so many numbers. */
function partsOf({ blocks, inputs }: Matrix): { SLICES: number; OUTPUTS: number } {
  const slices = Math.min(Math.ceil(WANTED_THREADS / (BLOCK_THREADS * blocks)), Math.ceil(inputs / SHORTEST_SLICE));
  return { SLICES: slices, OUTPUTS: blocks * BLOCK_OUTPUTS };
}

/** A matrix that stays on the GPU. */
class GpuMatrix {
  private readonly pieces: { first: number; blocks: number; buffer: GPUBuffer }[] = [];
  private readonly dispatches = new Map<number, Dispatch[]>();

  constructor(
    private readonly buffers: GpuBuffers,
    private readonly matrix: Matrix,
  ) {
    const bytes = blockBytes(matrix);
    for (let first = 0, most = Math.floor(PIECE_BYTES / bytes); first < matrix.blocks; first += most) {
      const blocks = Math.min(most, matrix.blocks - first);
      this.pieces.push({ first, blocks, buffer: buffers.upload(matrix.at + first * bytes, blocks * bytes) });
    }
  }

  /** From the first rows of the input to the parts. */
  matmul(rows: number): Dispatch[] {
    const { buffers, matrix } = this;
    const parts = partsOf(matrix);
    const tokens = TOKENS_AT_ONCE.find((most) => most >= rows) ?? Math.max(...TOKENS_AT_ONCE);
    return remembered(this.dispatches, rows, () =>
      this.pieces.map(({ first, blocks, buffer }) => {
        const kernel = matmulKernel({
          INPUTS: matrix.inputs,
          WEIGHT_BYTES: matrix.weightBytes,
          ...parts,
          SLICE_FOURS: Math.ceil(matrix.inputs / 4 / parts.SLICES),
          FIRST_BLOCK: first,
          BLOCKS: blocks,
          TOKENS: tokens,
        });
        return {
          kernel: buffers.bind(kernel, [buffer, buffers.input, buffers.parts]),
          groups: [Math.ceil((blocks * parts.SLICES * BLOCK_THREADS) / GROUP_SIZE), Math.ceil(rows / tokens)],
        };
      }),
    );
  }
}

/** What a model keeps on one device. Its lanes share the scratch buffers, as their passes run one after another. */
class GpuBuffers {
  readonly residual: GPUBuffer;
  /** What the next matrix multiplies. */
  readonly input: GPUBuffer;
  /** What the last one gave. */
  readonly parts: GPUBuffer;
  readonly queries: GPUBuffer;
  readonly scores: GPUBuffer;
  private readonly all: GPUBuffer[] = [];
  /** Stands where a kernel that touches no pool would have its page tables. */
  private readonly noTables: GPUBuffer;
  private readonly bound = new WeakMap<GPUBuffer, Map<Kernel, BoundKernel>>();

  constructor(
    private readonly gpu: Gpu,
    private readonly weights: Weights,
    partsWidth: number,
  ) {
    const { hidden, inner, heads, headSize } = weights.shape;
    const rowsOf = (numbers: number): GPUBuffer => this.create(4 * PASS_TOKENS * numbers);
    this.residual = rowsOf(hidden);
    this.input = rowsOf(Math.max(hidden, inner, heads * headSize));
    this.parts = rowsOf(partsWidth);
    this.queries = rowsOf(heads * headSize);
    this.scores = this.create(4 * passScores(weights.shape));
    this.noTables = this.create(4);
  }

  /** A copy of part of the weights' memory. */
  upload(at: number, bytes: number): GPUBuffer {
    const buffer = this.create(bytes);
    const source = new Uint8Array(this.weights.memory.buffer, at, bytes);
    this.gpu.health.watch(() => this.gpu.device.queue.writeBuffer(buffer, 0, source));
    return buffer;
  }

  /** With a given kernel, the first buffer must decide the others. */
  bind(kernel: Kernel, buffers: readonly [GPUBuffer, ...GPUBuffer[]]): BoundKernel {
    const known = remembered(this.bound, buffers[0], () => new Map<Kernel, BoundKernel>());
    return remembered(known, kernel, () => this.gpu.bind(kernel, [this.noTables, ...buffers]));
  }

  destroy(): void {
    for (const buffer of this.all) buffer.destroy();
  }

  private create(bytes: number): GPUBuffer {
    const buffer = this.gpu.createStorage(bytes);
    this.all.push(buffer);
    return buffer;
  }
}
