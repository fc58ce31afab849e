// The ledger one page at a time, for those that show it.

import type { WorkerId } from '../protocol/workers';
import type { Ledger, Written } from './ledger';
import { poolOf } from './ledger';

/** Neighbouring slots of one page that were written together. */
export interface SlotRun extends Omit<Written, 'shift'> {
  readonly offset: number;
  readonly count: number;
  /** The position that the first of them was written for. */
  readonly position: number;
}

/** In order of offset. A gap is slots that hold zeros. */
export type PageContents = readonly SlotRun[];

export function contentsOf(ledger: Ledger, worker: WorkerId, page: number): PageContents {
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

export function isCached(ledger: Ledger, worker: WorkerId, page: number): boolean {
  return poolOf(ledger, worker).cached.at(page) ?? false;
}

export function holdersOf(ledger: Ledger, worker: WorkerId, page: number): readonly number[] {
  return poolOf(ledger, worker).holders.at(page) ?? [];
}
