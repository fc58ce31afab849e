// Who has each page of one KV pool: the allocator, the prefix cache, a request, or a hold.
// Only page numbers change hands here. Freeing a page does not erase it, so it keeps what its last owner wrote.

import { required } from '../base/required';
import type { EngineConfig } from '../protocol/config';
import type { PageTable } from '../protocol/page-table';
import { appendRange, countPages, fromRanges, type PageRange, sortPages, toRanges } from '../protocol/pages';
import type { PoolId } from '../protocol/workers';
import type { StepContext } from './context';
import { type QueuedWork, zeroPages } from './gpu-queue';
import { changeRefCount, createCache, evict, type PrefixCache } from './prefix-cache';

export interface PagePool {
  readonly id: PoolId;
  allocator: Allocator;
  /** Only prefill ever fills it. */
  cache: PrefixCache;
  /** By request. */
  holds: Map<number, Hold>;
  /** Only decode's pool has one. */
  gpuQueue?: QueuedWork[];
}

/** SGLang's page allocator. A fresh node hands out zeros, and stale pages appear once the pool has wrapped. */
export interface Allocator {
  /** Stored back to front, so that taking from the front of the list is cheap. */
  free: PageRange[];
  freePages: number;
  /** Waits here until the free list is too short. */
  released: PageRange[];
  releasedPages: number;
}

/** Deferred release: the pages of a request that has ended, kept back because a copy may still touch them. */
interface Hold {
  readonly pages: readonly PageRange[];
  readonly transferComplete: boolean;
  /** A timer ends once. Pages that are held past it wait for some other event. */
  readonly timerEnded: boolean;
}

export function createPool(id: PoolId, pages: number): PagePool {
  return { id, allocator: createAllocator(pages), cache: createCache(), holds: new Map() };
}

export function availableTokens({ allocator, cache }: PagePool, { pageTokens }: EngineConfig): number {
  return (availablePages(allocator) + cache.evictable.size) * pageTokens;
}

/** The cache gives up what the allocator lacks of `count` pages, as far as it can. */
export function evictIfShort(pool: PagePool, request: number, count: number, context: StepContext): void {
  const lacking = count - availablePages(pool.allocator);
  if (lacking > 0) freeEvicted(pool, request, evict(pool.cache, lacking).keys(), context);
}

export function freeEvicted(pool: PagePool, request: number, pages: Iterable<number>, context: StepContext): void {
  recycle(pool, 'evicted', request, sortPages(toRanges(pages)), context);
}

/** Adds pages to the end of a request's table. */
export function takePages(
  pool: PagePool,
  entry: { request: number; table: PageTable },
  count: number,
  context: StepContext,
): void {
  const { request } = entry;
  const pages = allocate(pool.allocator, count);
  entry.table = entry.table.concat(pages);
  context.emit({ kind: 'allocated', request, pages });
}

/** From now on, any of these pages may be given to another request. */
export function freePages(pool: PagePool, request: number, pages: readonly PageRange[], context: StepContext): void {
  const own = pool.cache.entries.size > 0 ? leaveInCache(pool.cache, request, fromRanges(pages), context) : pages;
  recycle(pool, 'released', request, own, context);
}

export function holdPages(
  pool: PagePool,
  request: number,
  pages: readonly PageRange[],
  transferComplete: boolean,
  context: StepContext,
): void {
  pool.holds.set(request, { pages, transferComplete, timerEnded: false });
  context.emit({ kind: 'held', request, pages });
}

export function endHoldTimer({ holds }: PagePool, request: number, context: StepContext): void {
  holds.set(request, { ...required(holds.get(request), 'hold'), timerEnded: true });
  context.emit({ kind: 'expired', request });
}

/** Frees a hold's pages, if the request has a hold. */
export function endHold(pool: PagePool, request: number, context: StepContext): void {
  const pages = pool.holds.get(request)?.pages ?? [];
  pool.holds.delete(request);
  freePages(pool, request, pages, context);
}

/** Lets go of the pages that the cache has, and returns the rest. */
function leaveInCache(cache: PrefixCache, request: number, pages: number[], context: StepContext): PageRange[] {
  const shared = pages.filter((page) => cache.entries.has(page));
  // Last page first, so that a prompt is evicted from its end, and what stays is still a prefix.
  for (const page of shared.toReversed()) changeRefCount(cache, page, -1);
  if (shared.length > 0) context.emit({ kind: 'kept', request, pages: toRanges(shared) });
  return toRanges(pages.filter((page) => !cache.entries.has(page)));
}

function recycle(
  pool: PagePool,
  kind: 'released' | 'evicted',
  request: number,
  pages: readonly PageRange[],
  context: StepContext,
): void {
  if (pages.length === 0) return;
  release(pool.allocator, pages);
  context.emit({ kind, request, pages });
  if (context.config.defences.zeroOnRelease) zeroPages(pool.gpuQueue, request, pages, context);
}

export function createAllocator(pages: number): Allocator {
  return { free: [[0, pages]], freePages: pages, released: [], releasedPages: 0 };
}

export function availablePages(allocator: Allocator): number {
  return allocator.freePages + allocator.releasedPages;
}

export function allocate(allocator: Allocator, count: number): PageRange[] {
  if (count > availablePages(allocator))
    throw new RangeError(`No room for ${count} pages: admission must prevent this`);
  mergeIfShort(allocator, count);
  allocator.freePages -= count;
  const taken: PageRange[] = [];
  for (let needed = count; needed > 0; ) {
    const [first, pages] = required(allocator.free.pop(), 'free page');
    if (pages > needed) allocator.free.push([first + needed, pages - needed]);
    appendRange(taken, first, Math.min(pages, needed));
    needed -= pages;
  }
  return taken;
}

export function release(allocator: Allocator, pages: readonly PageRange[]): void {
  for (const range of pages) allocator.released.push(range);
  allocator.releasedPages += countPages(pages);
}

/** SGLang's `merge_and_sort_free`: the released pages rejoin the free list, if that has fewer than `count`. */
export function mergeIfShort(allocator: Allocator, count: number): void {
  if (count <= allocator.freePages || allocator.releasedPages === 0) return;
  allocator.free = sortPages(allocator.free.concat(allocator.released)).reverse();
  allocator.freePages += allocator.releasedPages;
  allocator.released = [];
  allocator.releasedPages = 0;
}
