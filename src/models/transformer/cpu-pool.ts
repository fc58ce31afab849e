import { fromRanges } from '../../protocol/pages';
import type { PassToken } from './passes';
import { MOST_POOL_TOKENS } from './passes';
import type { Shape } from './shape';
import { slotNumbers } from './shape';
import type { Kernels } from './wasm';
import { createMemory, kernelsOn, Placer } from './wasm';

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
