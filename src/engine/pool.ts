import type { EngineConfig } from '../protocol/config';
import type { PageTable } from '../protocol/page-table';
import type { PageRange } from '../protocol/pages';
import type { WorkerConfig } from '../protocol/workers';
import type { Allocator } from './allocator';
import { allocate, availablePages, createAllocator, release } from './allocator';
import type { Turn } from './turn';

/** What every worker has: one pool of pages. */
export interface PoolOwner extends WorkerConfig {
  allocator: Allocator;
  /** Deferred release: the pages of ended requests that a write may still touch. */
  holds: Map<number, readonly PageRange[]>;
}

export function createPool(worker: WorkerConfig): PoolOwner {
  return { ...worker, allocator: createAllocator(worker.poolPages), holds: new Map() };
}

/** Adds pages to the end of a request's table. */
export function takePages(
  owner: PoolOwner,
  entry: { request: number; table: PageTable },
  count: number,
  turn: Turn,
): void {
  const pages = allocate(owner.allocator, count);
  entry.table = entry.table.concat(pages);
  turn.emit({ kind: 'allocated', request: entry.request, pages });
}

export function availableTokens({ allocator }: PoolOwner, { pageTokens }: EngineConfig): number {
  return availablePages(allocator) * pageTokens;
}

export function freePages(owner: PoolOwner, request: number, pages: readonly PageRange[], turn: Turn): void {
  if (pages.length === 0) return;
  release(owner.allocator, pages);
  turn.emit({ kind: 'released', request, pages });
  if (!turn.config.defences.zeroOnRelease) return;
  turn.queue({ kind: 'clear', pages });
  turn.emit({ kind: 'cleared', request, pages });
}

export function holdPages(owner: PoolOwner, request: number, pages: readonly PageRange[], turn: Turn): void {
  owner.holds.set(request, pages);
  turn.emit({ kind: 'held', request, pages });
}

/** Frees a hold's pages, if its timer has not done so already. */
export function endHold(owner: PoolOwner, request: number, turn: Turn): void {
  const pages = owner.holds.get(request) ?? [];
  owner.holds.delete(request);
  freePages(owner, request, pages, turn);
}

/** The timer does not know whether the write has landed. */
export function expireHold(owner: PoolOwner, request: number, turn: Turn): void {
  turn.emit({ kind: 'expired', request });
  endHold(owner, request, turn);
}
