import { KEY_ROWS } from '../../models/copy/constants';
import { type PoolSizes, poolPages } from '../../protocol/config';
import type { MarkKind, Span } from '../../protocol/operations';
import { type PageTable, type Side, slotAt } from '../../protocol/pages';
import { MARK_WORDS, markedRows, type Plane, rowsPerPage } from '../marks';
import { type Attention, type Backend, type BytePools, checkPages, type PoolBytes, spanEnd } from '../pools';
import { attend } from './attend';
import { checksum, verify } from './checks';
import { KEY_WORDS, type Pool, ROW_WORDS, writeCode } from './rows';

/** The same bytes as the GPU holds, in typed arrays. */
export const cpuBackend: Backend<BytePools> = { name: 'cpu', createPools: async (sizes) => new CpuPools(sizes) };

class CpuPools implements BytePools {
  private readonly pools: Record<Side, Pool & Partial<Record<MarkKind, Int32Array>>>;

  constructor(private readonly sizes: PoolSizes) {
    const createPool = (side: Side): Pool => ({
      keys: this.createPlane(side, 'keys'),
      values: this.createPlane(side, 'values'),
    });
    this.pools = { prefill: createPool('prefill'), decode: createPool('decode') };
  }

  write(side: Side, spans: readonly Span[], tokensOf: (span: Span) => ArrayLike<number>): void {
    for (const span of spans) {
      checkPages(this.sizes, side, span.table, spanEnd(span));
      writeSpan(this.pools[side], this.sizes.pageTokens, span, tokensOf(span));
    }
  }

  copy(source: PageTable, target: PageTable, marks: readonly MarkKind[] = []): void {
    checkPages(this.sizes, 'prefill', source);
    checkPages(this.sizes, 'decode', target);
    for (const plane of ['keys', 'values', ...marks] as const) {
      const words = this.pageWords(plane);
      source.forEach((page, index) => {
        const contents = this.plane('prefill', plane).subarray(page * words, (page + 1) * words);
        this.plane('decode', plane).set(contents, (target[index] as number) * words);
      });
    }
  }

  clear(side: Side, pages: PageTable): void {
    checkPages(this.sizes, side, pages);
    for (const plane of Object.keys(this.pools[side]) as Plane[]) {
      const words = this.pageWords(plane);
      for (const page of pages) this.plane(side, plane).fill(0, page * words, (page + 1) * words);
    }
  }

  async checksum(side: Side, pages: PageTable): Promise<number> {
    checkPages(this.sizes, side, pages);
    return checksum(this.pools[side], this.sizes.pageTokens, pages);
  }

  stamp(side: Side, marks: MarkKind, spans: readonly Span[], rowsOf: (span: Span) => Uint32Array): void {
    const perPage = rowsPerPage(marks, this.sizes.pageTokens);
    const plane = this.plane(side, marks);
    for (const span of spans) {
      checkPages(this.sizes, side, span.table, spanEnd(span));
      const { first, count } = markedRows(marks, span, this.sizes.pageTokens);
      const rows = rowsOf(span);
      for (let index = 0; index < count; index++) {
        plane.set(
          rows.subarray(index * MARK_WORDS, (index + 1) * MARK_WORDS),
          slotAt(span.table, first + index, perPage) * MARK_WORDS,
        );
      }
    }
  }

  async verify(marks: MarkKind, spans: readonly Span[], expectedOf: (span: Span) => number): Promise<boolean[]> {
    const perPage = rowsPerPage(marks, this.sizes.pageTokens);
    return spans.map((span) => {
      checkPages(this.sizes, 'decode', span.table, spanEnd(span));
      const { count } = markedRows(marks, span, this.sizes.pageTokens);
      return verify(
        marks,
        this.plane('decode', marks),
        count,
        (index) => slotAt(span.table, index, perPage),
        expectedOf(span),
      );
    });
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

  /** A plane of marks exists only once a defence has used it. */
  private plane(side: Side, plane: Plane): Int32Array {
    const words = this.pools[side][plane] ?? this.createPlane(side, plane);
    this.pools[side][plane] = words;
    return words;
  }

  private createPlane(side: Side, plane: Plane): Int32Array {
    return new Int32Array(poolPages(this.sizes, side) * this.pageWords(plane));
  }

  private pageWords(plane: Plane): number {
    return rowsPerPage(plane, this.sizes.pageTokens) * ROW_WORDS;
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
