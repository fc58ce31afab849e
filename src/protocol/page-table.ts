import type { PageRange } from './pages';

/** From entry `index` of a table up to the next stretch, pages count up from `page`. */
interface Stretch {
  readonly index: number;
  readonly page: number;
}

/**
 * A request's pages in order: entry k holds positions k * pageTokens and up. A table never changes.
 * A longer one shares the list of the one that it grew from, so adding a page costs the same at any length.
 */
export class PageTable {
  static readonly EMPTY = new PageTable([], 0, 0);

  private constructor(
    private readonly stretches: Stretch[],
    private readonly stretchCount: number,
    readonly length: number,
  ) {}

  static of(pages: readonly PageRange[]): PageTable {
    return PageTable.EMPTY.concat(pages);
  }

  /** The same object for tables that grew from one another. */
  get lineage(): object {
    return this.stretches;
  }

  concat(pages: readonly PageRange[]): PageTable {
    let { stretches, stretchCount, length } = this;
    if (stretchCount === 0) stretches = [];
    for (const [page, count] of pages) {
      const last = stretches[stretchCount - 1];
      if (!last || last.page + length - last.index !== page) {
        // Another table has already grown from this one.
        if (stretches.length > stretchCount) stretches = stretches.slice(0, stretchCount);
        stretchCount = stretches.push({ index: length, page });
      }
      length += count;
    }
    return new PageTable(stretches, stretchCount, length);
  }

  /** Whether this table is `shorter`, or grew from it. */
  grewFrom(shorter: PageTable): boolean {
    const last = shorter.length - 1;
    if (last < 0) return true;
    return this.stretches === shorter.stretches && last < this.length && this.at(last) === shorter.at(last);
  }

  at(index: number): number {
    const stretch = this.stretches[this.stretchOf(index)] as Stretch;
    return stretch.page + index - stretch.index;
  }

  slice(from = 0, to = this.length): PageRange[] {
    const pages: PageRange[] = [];
    this.eachRun(from, to - from, 1, (_, page, count) => pages.push([page, count]));
    return pages;
  }

  /** The pages that hold the positions from `from` up to `to`. */
  pagesUnder(from: number, to: number, perPage: number): PageRange[] {
    return this.slice(Math.floor(from / perPage), Math.ceil(to / perPage));
  }

  /** The pool-wide index of a position's slot. With another `perPage`, of anything else that each page has so many of. */
  slotAt(position: number, perPage: number): number {
    return this.at(Math.floor(position / perPage)) * perPage + (position % perPage);
  }

  /** Where `count` positions lie in the pool, as runs of neighbouring slots. */
  eachRun(position: number, count: number, perPage: number, visit: RunVisitor): void {
    if (count <= 0) return;
    const last = this.stretchOf(Math.floor((position + count - 1) / perPage));
    for (let at = this.stretchOf(Math.floor(position / perPage)), from = position; at <= last; at++) {
      const { page, index } = this.stretches[at] as Stretch;
      const end = at === last ? position + count : (this.stretches[at + 1] as Stretch).index * perPage;
      visit(from, from + (page - index) * perPage, end - from);
      from = end;
    }
  }

  toJSON(): PageRange[] {
    return this.slice();
  }

  private stretchOf(index: number): number {
    if (!(index >= 0 && index < this.length))
      throw new RangeError(`A table of ${this.length} pages has no entry ${index}`);
    let [low, high] = [0, this.stretchCount - 1];
    while (low < high) {
      const middle = (low + high + 1) >> 1;
      if ((this.stretches[middle] as Stretch).index <= index) low = middle;
      else high = middle - 1;
    }
    return low;
  }
}

export type RunVisitor = (position: number, slot: number, count: number) => void;
