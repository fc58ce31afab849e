import type { PageTable } from '../../protocol/page-table';
import { MOST_POOL_TOKENS, type PassToken } from './passes';
import { type Shape, slotNumbers } from './shape';
import { attentionScratchBytes, createMemory, type Kernels, kernelsOn, Placer } from './wasm';

/** One pool's bytes, in a memory of their own where the attention kernel can reach them. A `plane` is a layer's address in it. */
export class CpuPool {
  readonly bytes: Uint8Array;
  private readonly kernels: Kernels;
  private readonly numbers: Float32Array;
  private readonly queries: Float32Array;
  private readonly output: Float32Array;
  private readonly credit: Float32Array;
  private readonly slots: Uint32Array;
  /** Whose slots those are. Every layer has the same. */
  private slotsOf: PassToken | undefined;

  constructor(
    private readonly shape: Shape,
    bytes: number,
  ) {
    const placer = new Placer();
    const width = shape.heads * shape.headSize;
    const [pool, queries, output, credit, slots, scratch] = [
      bytes,
      4 * width,
      4 * width,
      4 * MOST_POOL_TOKENS,
      4 * (MOST_POOL_TOKENS + 3),
      attentionScratchBytes(shape),
    ].map((size) => placer.take(size));
    const memory = createMemory(placer.end, 'a pool');
    this.kernels = kernelsOn(memory, scratch as number, 0);
    this.bytes = new Uint8Array(memory.buffer, pool, bytes);
    this.numbers = new Float32Array(memory.buffer);
    this.queries = new Float32Array(memory.buffer, queries, width);
    this.output = new Float32Array(memory.buffer, output, width);
    this.credit = new Float32Array(memory.buffer, credit, MOST_POOL_TOKENS);
    this.slots = new Uint32Array(memory.buffer, slots, MOST_POOL_TOKENS);
  }

  write(plane: number, { table, position }: PassToken, pageTokens: number, keysAndValues: Float32Array): void {
    this.numbers.set(keysAndValues, plane / 4 + keysAndValues.length * table.slotAt(position, pageTokens));
  }

  /** Copies a sequence's first slots, in its own order. */
  gather(plane: number, table: PageTable, length: number, pageTokens: number, target: Float32Array): void {
    const width = slotNumbers(this.shape);
    table.eachRun(0, length, pageTokens, (position, slot, slots) => {
      target.set(this.numbers.subarray(plane / 4 + slot * width, plane / 4 + (slot + slots) * width), position * width);
    });
  }

  /** Every head of a token attends up to its own position. The result is good until the next call. */
  attention(
    plane: number,
    token: PassToken,
    pageTokens: number,
    queries: Float32Array,
    credit: Float32Array | undefined,
  ): Float32Array {
    const { heads, kvHeads, headSize } = this.shape;
    if (token !== this.slotsOf) this.spellOut(token, pageTokens);
    this.queries.set(queries);
    if (credit) this.credit.set(credit);
    const tasks = this.kernels.describeAttention(
      this.queries.byteOffset,
      0,
      1,
      token.position,
      heads,
      kvHeads,
      4 * headSize,
      plane,
      this.slots.byteOffset,
      this.output.byteOffset,
      credit ? this.credit.byteOffset : 0,
    );
    this.kernels.runAttention(tasks);
    credit?.set(this.credit.subarray(0, credit.length));
    return this.output;
  }

  private spellOut(token: PassToken, pageTokens: number): void {
    const slotBytes = 4 * slotNumbers(this.shape);
    token.table.eachRun(0, token.position + 1, pageTokens, (position, slot, slots) => {
      for (let index = 0; index < slots; index++) this.slots[position + index] = (slot + index) * slotBytes;
    });
    this.slotsOf = token;
  }
}
