// The forward pass on the CPU. It is the twin of webgpu.ts, step for step.

import type { CpuPool } from './cpu-pool';
import type { Matrix } from './matrix';
import { BLOCK_OUTPUTS, readRow } from './matrix';
import type { PassToken } from './passes';
import { isCredited, PASS_TOKENS } from './passes';
import { rotationAt } from './rotary';
import type { Shape } from './shape';
import { slotNumbers } from './shape';
import type { Kernels } from './wasm';
import { kernelsOn, Placer } from './wasm';
import type { Layer, Weights } from './weights';

/** A pool as one pass sees it. */
export interface PagedMemory {
  pool: CpuPool;
  pageTokens: number;
  /** Each layer's address in the pool. */
  planes: readonly number[];
}

export interface Scored {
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
