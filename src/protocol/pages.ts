export type Side = 'prefill' | 'decode';
export const SIDES: readonly Side[] = ['prefill', 'decode'];

/** A request's pages in order: entry k holds positions k * pageTokens and up. Never changed in place. */
export type PageTable = readonly number[];

/** Consecutive page numbers. Events use these so that a trace stays small at a million tokens. */
export type PageRange = readonly [first: number, count: number];

export function pagesFor(tokens: number, pageTokens: number): number {
  return Math.ceil(tokens / pageTokens);
}

export function toRanges(pages: PageTable): PageRange[] {
  const ranges: [number, number][] = [];
  let last: [number, number] | undefined;
  for (const page of pages) {
    if (last && last[0] + last[1] === page) {
      last[1]++;
    } else {
      last = [page, 1];
      ranges.push(last);
    }
  }
  return ranges;
}

export function fromRanges(ranges: readonly PageRange[]): number[] {
  const pages = new Array<number>(countPages(ranges));
  let index = 0;
  for (const [first, count] of ranges) {
    for (let page = first; page < first + count; page++) pages[index++] = page;
  }
  return pages;
}

export function countPages(ranges: readonly PageRange[]): number {
  return ranges.reduce((total, [, count]) => total + count, 0);
}

/** The page that holds a position. */
export function pageAt(table: PageTable, position: number, pageTokens: number): number {
  const page = table[Math.floor(position / pageTokens)];
  if (page === undefined) throw new RangeError(`Position ${position} is past a table of ${table.length} pages`);
  return page;
}

/** The pool-wide index of the slot that holds a position. */
export function slotAt(table: PageTable, position: number, pageTokens: number): number {
  return pageAt(table, position, pageTokens) * pageTokens + (position % pageTokens);
}
