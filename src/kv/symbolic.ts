import type { Span } from '../trace/operations';
import { type PageTable, type PoolSizes, pageAt, poolPages, type Side } from '../trace/pages';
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
  readonly pages: Record<Side, (Holding | null)[]>;

  constructor(private readonly sizes: PoolSizes) {
    const empty = (side: Side): null[] => new Array(poolPages(sizes, side)).fill(null);
    this.pages = { prefill: empty('prefill'), decode: empty('decode') };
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

  copy(source: PageTable, target: PageTable): void {
    source.forEach((page, index) => {
      this.pages.decode[target[index] as number] = this.pages.prefill[page] ?? null;
    });
  }

  clear(side: Side, pages: PageTable): void {
    for (const page of pages) this.pages[side][page] = null;
  }

  async attend(): Promise<Attention[]> {
    return [];
  }

  destroy(): void {
    // The garbage collector frees it all.
  }
}
