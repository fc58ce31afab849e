import { type PoolSizes, poolPages } from '../protocol/config';
import type { MarkKind, Span } from '../protocol/operations';
import { type PageTable, pageAt, type Side } from '../protocol/pages';
import { chain, markedRows } from './marks';
import { type Attention, type Backend, type Pools, spanEnd } from './pools';

/** Holds no tokens, only which request's positions each page holds. No reply ever meets a stop string. */
export const symbolicBackend: Backend<SymbolicPools> = {
  name: 'symbolic',
  createPools: async (sizes) => new SymbolicPools(sizes),
};

/** The page's last write: it was for this request, and belongs to positions `start` up to `end`. */
export interface Holding {
  readonly request: number;
  readonly start: number;
  readonly end: number;
}

export class SymbolicPools implements Pools {
  pages: Record<Side, (Holding | null)[]>;
  /** The request that each page is tagged for. */
  tags: Record<Side, (number | null)[]>;

  constructor(private readonly sizes: PoolSizes) {
    const empty = (side: Side): null[] => new Array(poolPages(sizes, side)).fill(null);
    this.pages = { prefill: empty('prefill'), decode: empty('decode') };
    this.tags = { prefill: empty('prefill'), decode: empty('decode') };
  }

  fork(): SymbolicPools {
    const { pages, tags } = this;
    const copy: SymbolicPools = Object.assign(Object.create(SymbolicPools.prototype), this);
    copy.pages = { prefill: pages.prefill.slice(), decode: pages.decode.slice() };
    copy.tags = { prefill: tags.prefill.slice(), decode: tags.decode.slice() };
    return copy;
  }

  write(side: Side, spans: readonly Span[]): void {
    const { pageTokens } = this.sizes;
    for (const span of spans) {
      for (let position = span.position; position < spanEnd(span); ) {
        const page = pageAt(span.table, position, pageTokens);
        const end = Math.min(position - (position % pageTokens) + pageTokens, spanEnd(span));
        const before = this.pages[side][page];
        const continues = before?.request === span.request && before.end === position && position % pageTokens > 0;
        this.pages[side][page] = { request: span.request, start: continues ? before.start : position, end };
        position = end;
      }
    }
  }

  copy(source: PageTable, target: PageTable, marks: readonly MarkKind[] = []): void {
    source.forEach((page, index) => {
      this.pages.decode[target[index] as number] = this.pages.prefill[page] ?? null;
      if (marks.includes('pageTags')) this.tags.decode[target[index] as number] = this.tags.prefill[page] ?? null;
    });
  }

  clear(side: Side, pages: PageTable): void {
    for (const page of pages) {
      this.pages[side][page] = null;
      this.tags[side][page] = null;
    }
  }

  /** A hash of what the pages hold, in place of one of their bytes. */
  async checksum(side: Side, pages: PageTable): Promise<number> {
    return pages.reduce((hash: number, page) => {
      const { request = -1, start = 0, end = 0 } = this.pages[side][page] ?? {};
      return chain(chain(hash, start, request), end, request);
    }, 0);
  }

  /** A holding already says all that a canary would. */
  stamp(side: Side, marks: MarkKind, spans: readonly Span[]): void {
    if (marks !== 'pageTags') return;
    for (const span of spans) {
      const { first, count } = markedRows(marks, span, this.sizes.pageTokens);
      for (const page of span.table.slice(first, first + count)) this.tags[side][page] = span.request;
    }
  }

  async verify(marks: MarkKind, spans: readonly Span[]): Promise<boolean[]> {
    const { pageTokens } = this.sizes;
    return spans.map(({ request, table, count }) =>
      table.slice(0, Math.ceil(count / pageTokens)).every((page, index) => {
        if (marks === 'pageTags') return this.tags.decode[page] === request;
        const holding = this.pages.decode[page];
        const start = index * pageTokens;
        return (
          holding?.request === request && holding.start === start && holding.end >= Math.min(count, start + pageTokens)
        );
      }),
    );
  }

  async attend(): Promise<Attention[]> {
    return [];
  }

  destroy(): void {
    // The garbage collector frees it all.
  }
}
