// The forward pass on the CPU. The kernels are in wasm/transformer.

import type { CpuPool } from './cpu-pool';
import { embeddingOf } from './embedding';
import type { Matrix } from './matrix';
import { isCredited, MOST_POOL_TOKENS, PASS_TOKENS, type PassToken } from './passes';
import { rotationAt } from './rotary';
import { logitsOf, type Shape, slotNumbers } from './shape';
import type { Threads } from './threads';
import { attentionScratchBytes, type Kernels, kernelsOn, Placer, startHelpers, USES } from './wasm';
import type { Weights } from './weights';

/** A pool as one pass sees it. */
export interface PagedMemory {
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

/** Neighbouring tokens of one sequence, from this row of a pass on. */
interface Run {
  row: number;
  first: PassToken;
  tokens: number;
  credit: Float32Array | undefined;
}

/** Only so many positions are copied out of a pool at once. A longer sequence attends where it lies, on one thread. */
const MOST_GATHERED_BYTES = 2 ** 27;

const gatheredTokens = (shape: Shape): number =>
  Math.min(MOST_POOL_TOKENS, Math.floor(MOST_GATHERED_BYTES / (4 * slotNumbers(shape))));

function placeScratch(shape: Shape, threads: number, from: number) {
  const { hidden, inner, heads, headSize, vocabulary } = shape;
  const placer = new Placer(from);
  const rowsOf = (...widths: number[]): number => placer.take(4 * PASS_TOKENS * Math.max(...widths));
  const widest = Math.max(hidden, inner, heads * headSize);
  // Four tiles of sums, and one of a matrix in f32.
  const threadBytes = Math.max(32 * (4 + widest), attentionScratchBytes(shape));
  return {
    residual: rowsOf(hidden),
    input: rowsOf(hidden, heads * headSize),
    output: rowsOf(inner, heads * headSize + slotNumbers(shape), logitsOf(vocabulary)),
    rotations: rowsOf(headSize),
    gathered: placer.take(4 * slotNumbers(shape) * gatheredTokens(shape)),
    gatheredSlots: placer.take(4 * (gatheredTokens(shape) + 3)),
    threadBytes,
    threads: placer.take(threads * threadBytes),
    end: placer.end,
  };
}

export function scratchBytes(shape: Shape, threads: number): number {
  return placeScratch(shape, threads, 0).end;
}

/** Helpers keep the weights' memory alive, so they must end when nothing else uses it. */
const forgotten = new FinalizationRegistry<Kernels>((kernels) => kernels.stop());

export class CpuTransformer {
  /** Settles once the helpers are running. It can work before that. */
  readonly started: Promise<unknown>;
  private readonly kernels: Kernels;
  private readonly scratch: ReturnType<typeof placeScratch>;
  private readonly shape: Shape;
  private readonly numbers: Float32Array;

  constructor(
    private readonly weights: Weights,
    threads: Threads,
  ) {
    const { shape, memory, spareAt } = weights;
    this.shape = shape;
    this.numbers = new Float32Array(memory.buffer);
    this.scratch = placeScratch(shape, threads.count, spareAt);
    this.kernels = kernelsOn(memory, this.scratch.threads, this.scratch.threadBytes);
    const slots = new Uint32Array(memory.buffer, this.scratch.gatheredSlots, gatheredTokens(shape));
    for (const position of slots.keys()) slots[position] = 4 * slotNumbers(shape) * position;
    this.started = startHelpers(memory, threads);
    forgotten.register(this, this.kernels);
  }

  /** Writes each token's slot, and scores the next token for each that predicts. */
  run(pass: readonly PassToken[], memory: PagedMemory, withCredit = true): Scored[] {
    const { shape, weights, scratch } = this;
    const { hidden, inner, heads, headSize, vocabulary } = shape;
    const { residual, input, output } = scratch;
    const rows = pass.length;
    pass.forEach((token, row) => {
      this.row(residual, row, hidden).set(embeddingOf(weights, token));
      this.row(scratch.rotations, row, headSize).set(rotationAt(shape.frequencies, token.position));
    });
    const runs = this.runsOf(pass, withCredit);
    const everyRow = [...pass.keys()];
    const predicting = everyRow.filter((row) => pass[row]?.predicts);
    for (const [index, layer] of weights.layers.entries()) {
      this.rmsnorm(everyRow, layer.attentionGains);
      this.matmul(USES.rope, layer.attentionIn, heads * headSize + slotNumbers(shape), rows, input, output);
      this.writeSlots(pass, memory, index);
      // The rest of the last layer serves only to predict.
      if (predicting.length === 0 && index === shape.layers - 1) return [];
      this.attention(runs, memory, index);
      this.matmul(USES.addToResidual, layer.attentionOut, hidden, rows, input, residual);
      this.rmsnorm(everyRow, layer.mlpGains);
      this.matmul(USES.swiglu, layer.mlpIn, 2 * inner, rows, input, output);
      this.matmul(USES.addToResidual, layer.mlpOut, hidden, rows, output, residual);
    }
    this.rmsnorm(predicting, weights.finalGains);
    this.matmul(USES.store, weights.head, logitsOf(vocabulary), predicting.length, input, output);
    return predicting.map((row, index) => ({
      logits: this.row(output, index, logitsOf(vocabulary)).subarray(0, vocabulary),
      credit: runs.find((run) => run.row === row)?.credit ?? new Float32Array(),
    }));
  }

  /** Ends the helpers. It then works alone. */
  stopHelpers(): void {
    this.kernels.stop();
  }

  /** A token whose credit is wanted is a run by itself. */
  private runsOf(pass: readonly PassToken[], withCredit: boolean): Run[] {
    const runs: Run[] = [];
    pass.forEach((token, row) => {
      const credit = withCredit && token.predicts ? new Float32Array(token.position + 1) : undefined;
      const last = runs.at(-1);
      const follows = last?.first.table === token.table && last.first.position + last.tokens === token.position;
      if (follows && !credit && !last.credit && token.position < gatheredTokens(this.shape)) last.tokens++;
      else runs.push({ row, first: token, tokens: 1, credit });
    });
    return runs;
  }

  /** Every token's slot is written before any token attends, as on the GPU. */
  private writeSlots(pass: readonly PassToken[], { pool, pageTokens, planes }: PagedMemory, layer: number): void {
    const queryNumbers = this.shape.heads * this.shape.headSize;
    pass.forEach((token, row) => {
      const slot = this.row(this.scratch.output, row, queryNumbers + slotNumbers(this.shape)).subarray(queryNumbers);
      if (token.writes) pool.write(planes[layer] as number, token, pageTokens, slot);
    });
  }

  /** One token attends in the pool itself. For more, the pages are first copied through the page table to where the helpers can reach them. */
  private attention(runs: readonly Run[], memory: PagedMemory, layer: number): void {
    const { shape, scratch } = this;
    const { heads, kvHeads, headSize } = shape;
    const [queryNumbers, width] = [heads * headSize, heads * headSize + slotNumbers(shape)];
    const [{ pool, pageTokens }, plane] = [memory, memory.planes[layer] as number];
    for (const { row, first, tokens, credit } of runs) {
      const [queries, result] = [this.row(scratch.output, row, width), this.row(scratch.input, row, queryNumbers)];
      if (tokens === 1) {
        const credited = isCredited(shape, layer) ? credit : undefined;
        result.set(pool.attention(plane, first, pageTokens, queries.subarray(0, queryNumbers), credited));
        continue;
      }
      pool.gather(plane, first.table, first.position + tokens, pageTokens, this.numbers.subarray(scratch.gathered / 4));
      const tasks = this.kernels.describeAttention(
        queries.byteOffset,
        queries.byteLength,
        tokens,
        first.position,
        heads,
        kvHeads,
        4 * headSize,
        scratch.gathered,
        scratch.gatheredSlots,
        result.byteOffset,
        0,
      );
      this.kernels.runAttention(tasks);
    }
  }

  /** These rows of the residual become the next matrix's input. */
  private rmsnorm(rows: readonly number[], gains: number): void {
    const [{ residual, input }, bytes] = [this.scratch, 4 * this.shape.hidden];
    rows.forEach((row, index) => {
      this.kernels.rmsnorm(residual + row * bytes, gains, bytes, this.shape.epsilon, input + index * bytes);
    });
  }

  private matmul(use: number, matrix: Matrix, outputs: number, rows: number, input: number, output: number): void {
    const { heads, kvHeads, headSize } = this.shape;
    const { at, weightBytes, inputs } = matrix;
    const { rotations } = this.scratch;
    const tasks = this.kernels.describeMatmul(
      use,
      at,
      weightBytes,
      inputs,
      outputs,
      rows,
      input,
      output,
      rotations,
      headSize,
      heads + kvHeads,
    );
    this.kernels.runMatmul(tasks);
  }

  private row(at: number, row: number, numbers: number): Float32Array {
    return this.numbers.subarray(at / 4 + row * numbers, at / 4 + (row + 1) * numbers);
  }
}
