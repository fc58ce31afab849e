// The ledger one page at a time, for those that show it.

import { remembered } from '../base/collections';
import type { PoolOwner } from '../protocol/workers';
import type { Ledger, Written } from './ledger';
import { haveOneAdapter, poolOf, tableOf } from './ledger';

/** Neighbouring slots of one page that were written together. */
export interface SlotRun extends Omit<Written, 'shift'> {
  readonly offset: number;
  readonly count: number;
  /** The position that the first of them was written for. */
  readonly position: number;
}

/** In order of offset. A gap is slots that hold zeros. */
export type PageContents = readonly SlotRun[];

export function contentsOf(ledger: Ledger, worker: PoolOwner, page: number): PageContents {
  const first = page * ledger.pageTokens;
  return poolOf(ledger, worker)
    .slots.runs(first, first + ledger.pageTokens)
    .map(({ start, end, value: { shift, ...written } }) => ({
      ...written,
      offset: start - first,
      count: end - start,
      position: start + shift,
    }));
}

/** Whether a page begins with what this request should find there: its own tokens, or another's that are the same. */
export function isWrittenFor(ledger: Ledger, worker: PoolOwner, page: number, request: number): boolean {
  const { pageTokens } = ledger;
  const written = poolOf(ledger, worker).slots.at(page * pageTokens);
  if (!written || written.writer === request) return written !== undefined;
  if (!haveOneAdapter(ledger, written.writer, request)) return false;
  const [table, index] = [tableOf(ledger, worker, request), page + written.shift / pageTokens];
  if (written.reply || written.placeholder || !(index < table.length) || table.at(index) !== page) return false;
  return (index + 1) * pageTokens <= commonLength(ledger.promptOf(written.writer), ledger.promptOf(request));
}

const commonLengths = new WeakMap<object, WeakMap<object, number>>();

/** Remembered, as a picture asks for each of thousands of pages. */
function commonLength(a: ArrayLike<number>, b: ArrayLike<number>): number {
  return remembered(
    remembered(commonLengths, a, () => new WeakMap()),
    b,
    () => {
      let length = 0;
      while (length < a.length && a[length] === b[length]) length++;
      return length;
    },
  );
}

export function isCached(ledger: Ledger, worker: PoolOwner, page: number): boolean {
  return poolOf(ledger, worker).cached.at(page) ?? false;
}

export function holdersOf(ledger: Ledger, worker: PoolOwner, page: number): readonly number[] {
  return poolOf(ledger, worker).holders.at(page) ?? [];
}
