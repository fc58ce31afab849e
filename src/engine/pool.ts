import type { EngineConfig } from '../protocol/config';
import type { PageTable } from '../protocol/page-table';
import type { PageRange } from '../protocol/pages';
import { fromRanges, sortPages, toRanges } from '../protocol/pages';
import type { WorkerConfig } from '../protocol/workers';
import type { Allocator } from './allocator';
import { allocate, availablePages, createAllocator, release } from './allocator';
import type { PrefixCache } from './cache';
import { createCache, evict, removeUser } from './cache';
import type { Turn } from './turn';

/** What every worker has: one pool. A page is with the allocator, in the cache, or with one request. */
export interface PoolOwner extends WorkerConfig {
  allocator: Allocator;
  /** Only prefill ever fills it. */
  cache: PrefixCache;
  /** Deferred release: the pages of ended requests that a write may still touch. */
  holds: Map<number, readonly PageRange[]>;
}

export function createPool(worker: WorkerConfig): PoolOwner {
  return { ...worker, allocator: createAllocator(worker.poolPages), cache: createCache(), holds: new Map() };
}

/** Adds pages to the end of a request's table. The cache gives up what the allocator lacks. */
export function takePages(
  owner: PoolOwner,
  entry: { request: number; table: PageTable },
  count: number,
  turn: Turn,
): void {
  const lacking = count - availablePages(owner.allocator);
  if (lacking > 0) recycle(owner, 'evicted', entry.request, sortPages(toRanges(evict(owner.cache, lacking))), turn);
  const pages = allocate(owner.allocator, count);
  entry.table = entry.table.concat(pages);
  turn.emit({ kind: 'allocated', request: entry.request, pages });
}

export function availableTokens({ allocator, cache }: PoolOwner, { pageTokens }: EngineConfig): number {
  return (availablePages(allocator) + cache.idle.size) * pageTokens;
}

export function freePages(owner: PoolOwner, request: number, pages: readonly PageRange[], turn: Turn): void {
  const own = owner.cache.entries.size > 0 ? leaveInCache(owner, request, fromRanges(pages), turn) : pages;
  recycle(owner, 'released', request, own, turn);
}

/** Lets go of the pages that the cache has, and returns the rest. */
function leaveInCache({ cache }: PoolOwner, request: number, pages: number[], turn: Turn): PageRange[] {
  const shared = pages.filter((page) => cache.entries.has(page));
  // Last page first, so that a prompt is evicted from its end, and what stays is still a prefix.
  for (const page of shared.toReversed()) removeUser(cache, page);
  if (shared.length > 0) turn.emit({ kind: 'kept', request, pages: toRanges(shared) });
  return toRanges(pages.filter((page) => !cache.entries.has(page)));
}

function recycle(
  owner: PoolOwner,
  kind: 'released' | 'evicted',
  request: number,
  pages: readonly PageRange[],
  turn: Turn,
): void {
  if (pages.length === 0) return;
  release(owner.allocator, pages);
  turn.emit({ kind, request, pages });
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
