import type { PageRange } from '../protocol/pages';
import { RangeMap } from './range-map';

/** By page, a list of requests. A page with none has no value. */
export type RequestsByPage = RangeMap<readonly number[]>;

export function noRequests(pages: number): RequestsByPage {
  return RangeMap.blank(pages, (a, b) => a.length === b.length && a.every((request, index) => request === b[index]));
}

export function addRequest(byPage: RequestsByPage, pages: readonly PageRange[], request: number): void {
  const alone = [request];
  for (const [first, count] of pages) {
    const before = byPage.runs(first, first + count);
    byPage.set(first, first + count, alone);
    for (const { start, end, value } of before) byPage.set(start, end, [...value, request]);
  }
}

export function removeRequest(byPage: RequestsByPage, pages: readonly PageRange[], request: number): void {
  for (const [first, count] of pages) {
    for (const { start, end, value } of byPage.runs(first, first + count)) {
      const others = value.filter((other) => other !== request);
      byPage.set(start, end, others.length > 0 ? others : undefined);
    }
  }
}
