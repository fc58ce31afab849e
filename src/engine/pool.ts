import { type PageTable, type Side, toRanges } from '../trace/pages';
import { type Allocator, allocate, release } from './allocator';
import type { Turn } from './turn';

/** What both workers have: one pool of pages. */
export interface PoolOwner {
  side: Side;
  allocator: Allocator;
}

export function takePages({ side, allocator }: PoolOwner, request: number, count: number, turn: Turn): PageTable {
  const pages = allocate(allocator, count);
  turn.emit({ kind: 'allocated', side, request, pages: toRanges(pages) });
  return pages;
}

export function freePages({ side, allocator }: PoolOwner, request: number, pages: PageTable, turn: Turn): void {
  if (pages.length === 0) return;
  release(allocator, pages);
  turn.emit({ kind: 'released', side, request, pages: toRanges(pages) });
}
