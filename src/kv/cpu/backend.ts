import { KEY_ROWS } from '../../model/constants';
import type { Span } from '../../trace/operations';
import { type PageTable, type PoolSizes, poolPages, type Side, slotAt } from '../../trace/pages';
import { type Attention, type Backend, type BytePools, checkPages, type PoolBytes, spanEnd } from '../pools';
import { attend } from './attend';
import { KEY_WORDS, type Pool, ROW_WORDS, writeCode } from './rows';

/** The same bytes as the GPU holds, in typed arrays. */
export const cpuBackend: Backend<BytePools> = { name: 'cpu', createPools: async (sizes) => new CpuPools(sizes) };

const PLANES = [
  ['keys', KEY_WORDS],
  ['values', ROW_WORDS],
] as const;

class CpuPools implements BytePools {
  private readonly pools: Record<Side, Pool>;

  constructor(private readonly sizes: PoolSizes) {
    const createPool = (side: Side): Pool => {
      const slots = poolPages(sizes, side) * sizes.pageTokens;
      return { keys: new Int32Array(slots * KEY_WORDS), values: new Int32Array(slots * ROW_WORDS) };
    };
    this.pools = { prefill: createPool('prefill'), decode: createPool('decode') };
  }

  write(side: Side, spans: readonly Span[], tokensOf: (span: Span) => ArrayLike<number>): void {
    for (const span of spans) {
      checkPages(this.sizes, side, span.table, spanEnd(span));
      writeSpan(this.pools[side], this.sizes.pageTokens, span, tokensOf(span));
    }
  }

  copy(source: PageTable, target: PageTable): void {
    checkPages(this.sizes, 'prefill', source);
    checkPages(this.sizes, 'decode', target);
    for (const [plane, slotWords] of PLANES) {
      const words = slotWords * this.sizes.pageTokens;
      source.forEach((page, index) => {
        const contents = this.pools.prefill[plane].subarray(page * words, (page + 1) * words);
        this.pools.decode[plane].set(contents, (target[index] as number) * words);
      });
    }
  }

  clear(side: Side, pages: PageTable): void {
    checkPages(this.sizes, side, pages);
    for (const [plane, slotWords] of PLANES) {
      const words = slotWords * this.sizes.pageTokens;
      for (const page of pages) this.pools[side][plane].fill(0, page * words, (page + 1) * words);
    }
  }

  async attend(side: Side, spans: readonly Span[], cursorOf: (span: Span) => number): Promise<Attention[]> {
    return spans.map((span) => {
      checkPages(this.sizes, side, span.table, spanEnd(span));
      return attend(this.pools[side], this.sizes.pageTokens, span.table, spanEnd(span), cursorOf(span));
    });
  }

  async read(side: Side): Promise<PoolBytes> {
    const { keys, values } = this.pools[side];
    return { keys: new Int8Array(keys.slice().buffer), values: new Int8Array(values.slice().buffer) };
  }

  destroy(): void {
    // The garbage collector frees typed arrays.
  }
}

/** The twin of write.wgsl. */
function writeSpan({ keys, values }: Pool, pageTokens: number, span: Span, tokens: ArrayLike<number>): void {
  // The value rows of the positions just before this one, newest first: that is, its key.
  const recent = new Int32Array(KEY_WORDS);
  for (let back = 1; back <= Math.min(KEY_ROWS, span.position); back++) {
    const at = slotAt(span.table, span.position - back, pageTokens) * ROW_WORDS;
    recent.set(values.subarray(at, at + ROW_WORDS), (back - 1) * ROW_WORDS);
  }
  for (let index = 0; index < span.count; index++) {
    const slot = slotAt(span.table, span.position + index, pageTokens);
    for (let word = KEY_WORDS - 1; word >= 0; word--) {
      keys[slot * KEY_WORDS + word] = recent[word] as number;
      if (word >= ROW_WORDS) recent[word] = recent[word - ROW_WORDS] as number;
    }
    writeCode(recent, 0, tokens[index] as number);
    for (let word = 0; word < ROW_WORDS; word++) values[slot * ROW_WORDS + word] = recent[word] as number;
  }
}
