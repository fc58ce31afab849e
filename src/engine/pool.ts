import { type PageTable, type Side, toRanges } from '../protocol/pages';
import { type Allocator, allocate, createAllocator, release } from './allocator';
import { stampAllocated } from './stamping';
import type { Turn } from './turn';

/** What both workers have: one pool of pages. */
export interface PoolOwner {
  side: Side;
  allocator: Allocator;
  /** Deferred release: the pages of ended requests that a write may still touch. */
  holds: readonly { request: number; pages: PageTable }[];
}

export function createPool(side: Side, pages: number): PoolOwner {
  return { side, allocator: createAllocator(pages), holds: [] };
}

export function takePages({ side, allocator }: PoolOwner, request: number, count: number, turn: Turn): PageTable {
  const pages = allocate(allocator, count);
  turn.emit({ kind: 'allocated', side, request, pages: toRanges(pages) });
  stampAllocated(side, request, pages, turn);
  return pages;
}

export function freePages({ side, allocator }: PoolOwner, request: number, pages: PageTable, turn: Turn): void {
  if (pages.length === 0) return;
  release(allocator, pages);
  turn.emit({ kind: 'released', side, request, pages: toRanges(pages) });
  if (!turn.config.defences.zeroOnRelease) return;
  turn.queue({ kind: 'clear', side, pages });
  turn.emit({ kind: 'cleared', side, request, pages: toRanges(pages) });
}

export function holdPages(owner: PoolOwner, request: number, pages: PageTable, turn: Turn): void {
  owner.holds = [...owner.holds, { request, pages }];
  turn.emit({ kind: 'held', side: owner.side, request, pages: toRanges(pages) });
}

/** Frees a hold's pages, if its timer has not done so already. */
export function endHold(owner: PoolOwner, request: number, turn: Turn): void {
  const hold = owner.holds.find((candidate) => candidate.request === request);
  if (!hold) return;
  owner.holds = owner.holds.filter((other) => other !== hold);
  freePages(owner, request, hold.pages, turn);
}

/** The timer does not know whether the write has landed. */
export function expireHold(owner: PoolOwner, request: number, turn: Turn): void {
  turn.emit({ kind: 'expired', side: owner.side, request });
  endHold(owner, request, turn);
}
