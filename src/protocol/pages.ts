import { required } from '../base/required';

/** Consecutive page numbers. Pages always travel as these, so that a long prompt in small pages stays cheap. */
export type PageRange = readonly [first: number, count: number];

export function pagesFor(tokens: number, pageTokens: number): number {
  return Math.ceil(tokens / pageTokens);
}

export function countPages(ranges: readonly PageRange[]): number {
  let pages = 0;
  for (const range of ranges) pages += range[1];
  return pages;
}

export function hasPage(ranges: readonly PageRange[], page: number): boolean {
  return ranges.some(([first, count]) => page >= first && page < first + count);
}

/** Adds pages to the end of a list, joined to its last range if they follow it. */
export function appendRange(ranges: PageRange[], first: number, count: number): void {
  const last = ranges[ranges.length - 1];
  if (last && last[0] + last[1] === first) ranges[ranges.length - 1] = [last[0], last[1] + count];
  else ranges.push([first, count]);
}

export function toRanges(pages: Iterable<number>): PageRange[] {
  const ranges: PageRange[] = [];
  for (const page of pages) appendRange(ranges, page, 1);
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

/** Pages that are neighbours both where they come from and where they go. */
export interface PageMove {
  from: number;
  to: number;
  pages: number;
}

/** Pairs the k-th page of `source` with the k-th of `target`, in order. */
export function movesBetween(source: readonly PageRange[], target: readonly PageRange[]): PageMove[] {
  const moves: PageMove[] = [];
  let [index, used] = [0, 0];
  for (const [first, count] of source) {
    for (let moved = 0; moved < count; ) {
      const [to, room] = required(target[index], 'target page');
      const pages = Math.min(count - moved, room - used);
      moves.push({ from: first + moved, to: to + used, pages });
      moved += pages;
      used = (used + pages) % room;
      if (used === 0) index++;
    }
  }
  return moves;
}

/** The same pages in rising order. One that is listed twice stays twice, beside itself. */
export function sortPages(ranges: readonly PageRange[]): PageRange[] {
  const sorted: PageRange[] = [];
  let end = 0;
  for (const [first, count] of ranges.toSorted((a, b) => a[0] - b[0])) {
    if (first < end) return toRanges(Uint32Array.from(fromRanges(ranges)).sort());
    appendRange(sorted, first, count);
    end = first + count;
  }
  return sorted;
}
