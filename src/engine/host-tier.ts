// The host tier: a second prefix cache, in host memory, which all prefill workers share. SGLang's is HiCache, and vLLM uses LMCache.
//
//   store   a worker's evicted pages are copied in, and it gets them back once the copy has landed
//   load    a hit is copied out, into pages of the request's own
//
// A host page is locked for as long as a copy into it or out of it is under way, and is no hit until it has been written.

import { hasBug } from '../protocol/bugs';
import { HOST_POOL } from '../protocol/fleet';
import { PageTable } from '../protocol/page-table';
import { fromRanges, type PageRange, sortPages, toRanges } from '../protocol/pages';
import type { WorkerId } from '../protocol/workers';
import { post, type Transfer, type TransferContext } from './connector/kv-transfer';
import {
  type Allocator,
  allocate,
  availablePages,
  createAllocator,
  freeEvicted,
  type PagePool,
  release,
} from './page-pool';
import { changeRefCount, createCache, erase, evict, insert, lookUp, type PrefixCache } from './prefix-cache';

export interface HostTier {
  allocator: Allocator;
  /** A page's `refCount` is its locks. */
  cache: PrefixCache;
  /** Each page that a store has yet to fill, and the request that the store is for. */
  unwritten: Map<number, number>;
}

interface HostContext extends TransferContext {
  readonly host: HostTier;
}

interface Prefill {
  readonly id: WorkerId;
  pool: PagePool;
}

export function createHostTier(pages: number): HostTier {
  return { allocator: createAllocator(pages), cache: createCache(), unwritten: new Map() };
}

/** The pages of as many of the first `most` keys as it has without a gap. They are now locked. */
export function lockHits({ cache, unwritten }: HostTier, keys: readonly number[], most: number): number[] {
  const pages = lookUp(cache, keys, most);
  const gap = pages.findIndex((page) => unwritten.has(page));
  const hits = gap < 0 ? pages : pages.slice(0, gap);
  for (const page of hits) changeRefCount(cache, page, 1);
  return hits;
}

/** Last page first, so that a prompt is evicted from its end. */
export function unlock({ cache }: HostTier, pages: readonly number[]): void {
  for (const page of pages.toReversed()) changeRefCount(cache, page, -1);
}

/** Evicts what the worker lacks of `count` pages. True if some are being stored first, and must be waited for. */
export function evictToHost({ id, pool }: Prefill, request: number, count: number, context: HostContext): boolean {
  const { host } = context;
  const lacking = count - availablePages(pool.allocator);
  if (lacking <= 0) return false;
  // Where the host has no room for all, it gets those that were used last, and so a prompt's first pages.
  const evicted = [...evict(pool.cache, lacking)].reverse();
  const room = availablePages(host.allocator) + host.cache.evictable.size;
  const stored = new Map<number, number>();
  const dropped: number[] = [];
  for (const [page, { key, hostKey = key }] of evicted) {
    if (stored.size < room && !stored.has(hostKey) && !host.cache.pageByKey.has(hostKey)) stored.set(hostKey, page);
    else dropped.push(page);
  }
  freeEvicted(pool, request, dropped, context);
  if (stored.size === 0) return false;
  const source = PageTable.of(toRanges(stored.values()));
  const target = PageTable.of(reserve([...stored.keys()], request, context));
  post(
    { request, postedBy: id, from: pool.id, to: HOST_POOL, source, target, inOrder: false },
    0,
    stored.size,
    context,
  );
  return true;
}

/** Takes a host page for each key. */
function reserve(keys: readonly number[], request: number, context: HostContext): PageRange[] {
  const { host } = context;
  recycle([...evict(host.cache, keys.length - availablePages(host.allocator)).keys()], request, context);
  const ranges = allocate(host.allocator, keys.length);
  const pages = fromRanges(ranges);
  for (const [index, page] of pages.entries()) {
    insert(host.cache, keys[index] as number, page);
    host.unwritten.set(page, request);
  }
  if (hasBug(context.config, 'store-target-unlocked')) unlock(host, pages);
  context.emit({ kind: 'host-cached', request, pages: ranges });
  return ranges;
}

/** A store that failed leaves no entry. Either way, the worker has its own pages back. */
export function afterStore({ pool }: Prefill, store: Transfer, hasLanded: boolean, context: HostContext): void {
  const { host } = context;
  const { request } = store;
  const pages = fromRanges(store.target.slice()).filter((page) => host.unwritten.get(page) === request);
  for (const page of pages) host.unwritten.delete(page);
  if (!hasLanded) {
    for (const page of pages) erase(host.cache, page);
    recycle(pages, request, context);
  } else if (!hasBug(context.config, 'store-target-unlocked')) {
    unlock(host, pages);
  }
  freeEvicted(pool, request, fromRanges(store.source.slice()), context);
}

/** Copies locked hits into these pages of the worker's. */
export function load(
  { id, pool }: Prefill,
  request: number,
  hits: readonly number[],
  pages: readonly PageRange[],
  context: HostContext,
): void {
  const [source, target] = [PageTable.of(toRanges(hits)), PageTable.of(pages)];
  post(
    { request, postedBy: id, from: HOST_POOL, to: pool.id, source, target, inOrder: false },
    0,
    hits.length,
    context,
  );
  if (hasBug(context.config, 'load-source-unlocked')) unlock(context.host, hits);
}

export function afterLoad({ source }: Transfer, { host, config }: HostContext): void {
  if (!hasBug(config, 'load-source-unlocked')) unlock(host, fromRanges(source.slice()));
}

/** For pages that the cache no longer has. */
function recycle(pages: readonly number[], request: number, context: HostContext): void {
  if (pages.length === 0) return;
  const ranges = sortPages(toRanges(pages));
  for (const page of pages) context.host.unwritten.delete(page);
  release(context.host.allocator, ranges);
  context.emit({ kind: 'host-evicted', request, pages: ranges });
}
