// The prefix cache: whole pages of prompts, found by key. It trusts a key, and never looks at what a page holds.
// SGLang keeps it as a radix tree, whose nodes are runs of pages. Where pages are joined into such runs, they are evicted together.

import { required } from '../base/required';

export interface PrefixCache {
  pageByKey: Map<number, number>;
  /** By page. */
  entries: Map<number, CacheEntry>;
  /** The pages whose `refCount` is zero, least recently used first. */
  evictable: Set<number>;
}

export interface CacheEntry {
  readonly key: number;
  /** What the host tier would call it, if that is not the same. */
  readonly hostKey?: number;
  /** How many entries of page tables name it. */
  readonly refCount: number;
  /** The next page of the same node. */
  readonly next?: number;
}

export function createCache(): PrefixCache {
  return { pageByKey: new Map(), entries: new Map(), evictable: new Set() };
}

/** The pages of as many of the first `most` keys as it has without a gap. */
export function lookUp({ pageByKey }: PrefixCache, keys: readonly number[], most: number): number[] {
  const pages: number[] = [];
  for (const key of keys) {
    const page = pageByKey.get(key);
    if (page === undefined || pages.length === most) break;
    pages.push(page);
  }
  return pages;
}

/** The page's owner has the first reference. False if the cache has the key or the page already. */
export function insert(cache: PrefixCache, key: number, page: number, hostKey?: number): boolean {
  if (cache.pageByKey.has(key) || cache.entries.has(page)) return false;
  cache.pageByKey.set(key, page);
  cache.entries.set(page, { key, hostKey, refCount: 1 });
  return true;
}

export function erase(cache: PrefixCache, page: number): void {
  cache.pageByKey.delete(entryOf(cache, page).key);
  cache.entries.delete(page);
  cache.evictable.delete(page);
}

export function changeRefCount(cache: PrefixCache, page: number, change: 1 | -1): void {
  const entry = entryOf(cache, page);
  cache.entries.set(page, { ...entry, refCount: entry.refCount + change });
  if (entry.refCount + change === 0) cache.evictable.add(page);
  else cache.evictable.delete(page);
}

/** Pages that were inserted together become one node. */
export function joinAsNode(cache: PrefixCache, pages: readonly number[]): void {
  for (const [index, page] of pages.slice(0, -1).entries())
    cache.entries.set(page, { ...entryOf(cache, page), next: pages[index + 1] });
}

/** A match that ends inside a node splits it. Both parts then count as just used, though only the first matched. */
export function splitNodeAfter(cache: PrefixCache, page: number): void {
  const { next, ...entry } = entryOf(cache, page);
  cache.entries.set(page, entry);
  const used = [page];
  for (let each = next; each !== undefined; each = cache.entries.get(each)?.next) used.push(each);
  for (const each of used.reverse()) if (cache.evictable.delete(each)) cache.evictable.add(each);
}

/** Erases up to `count` pages, and then the rest of the last one's node. Returns what each was, in that order. */
export function evict(cache: PrefixCache, count: number): Map<number, CacheEntry> {
  const evicted = new Map<number, CacheEntry>();
  let last: number | undefined;
  for (const page of cache.evictable) {
    const entry = entryOf(cache, page);
    if (evicted.size >= count && entry.next !== last) break;
    evicted.set(page, entry);
    erase(cache, page);
    last = page;
  }
  return evicted;
}

function entryOf(cache: PrefixCache, page: number): CacheEntry {
  return required(cache.entries.get(page), 'cached page');
}
