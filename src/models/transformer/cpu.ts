// The forward pass on the CPU. It is the twin of webgpu.ts, step for step.

import { fromRanges } from '../../protocol/pages';
import { BLOCK_OUTPUTS, type Matrix, readRow } from './matrix';
import { isCredited, MOST_POOL_TOKENS, PASS_TOKENS, type PassToken } from './passes';
import { rotationAt } from './rotary';
import { type Shape, slotNumbers } from './shape';
import { createMemory, type Kernels, kernelsOn, Placer } from './wasm';
import type { Layer, Weights } from './weights';

/** A pool as one pass sees it. */
interface PagedMemory {
  pool: CpuPool;
  pageTokens: number;
  /** Each layer's address in the pool. */
  planes: readonly number[];
}

interface Scored {
  /** One for each token of the vocabulary. Good until the next pass. */
  logits: Float32Array;
  credit: Float32Array;
}

function placeScratch(shape: Shape, from: number) {
  const { hidden, inner, heads, headSize, vocabulary } = shape;
  const placer = new Placer(from);
  const take = (...widths: number[]): number => placer.take(4 * PASS_TOKENS * (Math.max(...widths) + BLOCK_OUTPUTS));
  return {
    residual: take(hidden),
    input: take(hidden, inner, heads * headSize),
    output: take(hidden, 2 * inner, heads * headSize + slotNumbers(shape), vocabulary),
    end: placer.end,
  };
}

export function scratchBytes(shape: Shape): number {
  return placeScratch(shape, 0).end;
}

export class CpuTransformer {
  private readonly kernels: Kernels;
  private readonly scratch: ReturnType<typeof placeScratch>;
  private readonly shape: Shape;

  constructor(private readonly weights: Weights) {
    this.shape = weights.shape;
    this.kernels = kernelsOn(weights.memory);
    this.scratch = placeScratch(weights.shape, weights.spareAt);
  }

  /** Writes each token's slot, and scores the next token for each that predicts. */
  run(pass: readonly PassToken[], memory: PagedMemory): Scored[] {
    const { shape, weights, scratch } = this;
    pass.forEach(({ token }, row) => {
      this.row(scratch.residual, row, shape.hidden).set(readRow(weights.memory.buffer, weights.embedding, token));
    });
    const rotations = pass.map(({ position }) => rotationAt(shape.frequencies, position));
    const credits = pass.map(({ predicts, position }) => (predicts ? new Float32Array(position + 1) : undefined));
    const everyRow = [...pass.keys()];
    weights.layers.forEach((layer, index) => {
      this.rmsnorm(everyRow, layer.attentionGains);
      const qkv = this.matmul(layer.attentionIn, pass.length);
      const plane = memory.planes[index] as number;
      this.attention(pass, qkv, rotations, memory, plane, isCredited(shape, index) ? credits : []);
      this.addToResidual(layer.attentionOut, pass.length);
      this.feedForward(layer, everyRow);
    });
    const predicting = everyRow.filter((row) => credits[row]);
    this.rmsnorm(predicting, weights.finalGains);
    return this.matmul(weights.head, predicting.length).map((logits, index) => ({
      logits: logits.subarray(0, shape.vocabulary),
      credit: credits[predicting[index] as number] as Float32Array,
    }));
  }

  /** Every token's slot is written before any token attends, as on the GPU. */
  private attention(
    pass: readonly PassToken[],
    qkv: readonly Float32Array[],
    rotations: readonly Float32Array[],
    { pool, pageTokens }: PagedMemory,
    plane: number,
    credits: readonly (Float32Array | undefined)[],
  ): void {
    const { heads, kvHeads, headSize } = this.shape;
    const queryNumbers = heads * headSize;
    pass.forEach((token, row) => {
      const numbers = qkv[row] as Float32Array;
      applyRope(numbers, heads + kvHeads, rotations[row] as Float32Array);
      const keysAndValues = numbers.subarray(queryNumbers, queryNumbers + slotNumbers(this.shape));
      if (token.writes) pool.write(plane, token, pageTokens, keysAndValues);
    });
    pass.forEach((token, row) => {
      const queries = (qkv[row] as Float32Array).subarray(0, queryNumbers);
      this.row(this.scratch.input, row, queryNumbers).set(
        pool.attention(plane, token, pageTokens, queries, credits[row]),
      );
    });
  }

  private feedForward(layer: Layer, rows: readonly number[]): void {
    const bytes = 4 * this.shape.inner;
    this.rmsnorm(rows, layer.mlpGains);
    this.matmul(layer.mlpIn, rows.length).forEach(({ byteOffset }, row) => {
      this.kernels.swiglu(byteOffset, bytes, this.scratch.input + row * bytes);
    });
    this.addToResidual(layer.mlpOut, rows.length);
  }

  /** These rows of the residual become the next matrix's input. */
  private rmsnorm(rows: readonly number[], gains: number): void {
    const [{ residual, input }, bytes] = [this.scratch, 4 * this.shape.hidden];
    rows.forEach((row, index) => {
      this.kernels.rmsnorm(residual + row * bytes, gains, bytes, this.shape.epsilon, input + index * bytes);
    });
  }

  private addToResidual(matrix: Matrix, rows: number): void {
    const bytes = 4 * this.shape.hidden;
    this.matmul(matrix, rows).forEach(({ byteOffset }, row) => {
      this.kernels.addScaled(this.scratch.residual + row * bytes, byteOffset, bytes, 1);
    });
  }

  private matmul({ at, weightBytes, blocks, inputs }: Matrix, rows: number): Float32Array[] {
    const { input, output } = this.scratch;
    this.kernels.matmul(at, weightBytes, blocks, input, 4 * inputs, output, rows);
    return Array.from({ length: rows }, (_, row) => this.row(output, row, blocks * BLOCK_OUTPUTS));
  }

  private row(at: number, row: number, numbers: number): Float32Array {
    return new Float32Array(this.weights.memory.buffer, at + 4 * row * numbers, numbers);
  }
}

/** In each of the first heads, turns the pairs made of a number and the one half a head further on. */
function applyRope(numbers: Float32Array, heads: number, rotation: Float32Array): void {
  const half = rotation.length / 2;
  for (let head = 0; head < heads; head++) {
    for (let pair = 0, at = 2 * half * head; pair < half; pair++, at++) {
      const x = numbers[at] as number;
      const y = numbers[at + half] as number;
      const cosine = rotation[pair] as number;
      const sine = rotation[pair + half] as number;
      numbers[at] = x * cosine - y * sine;
      numbers[at + half] = y * cosine + x * sine;
    }
  }
}

/** One pool's bytes, in a memory of their own where the attention kernel can reach them. */
export class CpuPool {
  readonly bytes: Uint8Array;
  private readonly kernels: Kernels;
  private readonly query: Float32Array;
  private readonly output: Float32Array;
  private readonly weights: Float32Array;
  private readonly table: Uint32Array;
  private tableOnHand: PassToken['table'] | undefined;

  constructor(
    private readonly shape: Shape,
    bytes: number,
  ) {
    const placer = new Placer();
    const numbers = shape.heads * shape.headSize;
    const [pool, query, output, weights, table] = [bytes / 4, numbers, numbers, MOST_POOL_TOKENS, MOST_POOL_TOKENS].map(
      (words) => placer.take(4 * words),
    );
    const memory = createMemory(placer.end, 'a pool');
    this.kernels = kernelsOn(memory);
    this.bytes = new Uint8Array(memory.buffer, pool, bytes);
    this.query = new Float32Array(memory.buffer, query, numbers);
    this.output = new Float32Array(memory.buffer, output, numbers);
    this.weights = new Float32Array(memory.buffer, weights, MOST_POOL_TOKENS);
    this.table = new Uint32Array(memory.buffer, table, MOST_POOL_TOKENS);
  }

  /** `plane` is the address of a layer's plane. */
  write(plane: number, { table, position }: PassToken, pageTokens: number, keysAndValues: Float32Array): void {
    const at = plane + keysAndValues.byteLength * table.slotAt(position, pageTokens);
    new Float32Array(this.bytes.buffer, at, keysAndValues.length).set(keysAndValues);
  }

  /** Every head of a token attends up to its own position. The result is good until the next call. */
  attention(
    plane: number,
    { table, position }: PassToken,
    pageTokens: number,
    queries: Float32Array,
    credit: Float32Array | undefined,
  ): Float32Array {
    const { heads, kvHeads, headSize } = this.shape;
    const { query, output, weights } = this;
    const [headBytes, slotBytes] = [4 * headSize, 4 * slotNumbers(this.shape)];
    if (table !== this.tableOnHand) this.table.set(fromRanges(table.slice()));
    this.tableOnHand = table;
    query.set(queries);
    for (let head = 0; head < heads; head++) {
      const keys = plane + Math.floor((head * kvHeads) / heads) * headBytes;
      this.kernels.attention(
        query.byteOffset + head * headBytes,
        headBytes,
        keys,
        keys + slotBytes / 2,
        slotBytes,
        this.table.byteOffset,
        pageTokens,
        position + 1,
        weights.byteOffset,
        output.byteOffset + head * headBytes,
      );
      if (credit) addSquares(credit, weights);
    }
    return output;
  }
}

function addSquares(sums: Float32Array, numbers: Float32Array): void {
  for (let at = 0; at < sums.length; at++) sums[at] = (sums[at] as number) + (numbers[at] as number) ** 2;
}
