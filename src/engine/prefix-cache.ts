// The prefix cache: whole pages of prompts, found by key. It trusts a key, and never looks at what a page holds.

import { required } from '../base/required';

export interface PrefixCache {
  pageByKey: Map<number, number>;
  /** By page. `refCount` is how many entries of page tables name it. */
  entries: Map<number, { readonly key: number; readonly refCount: number }>;
  /** The pages whose `refCount` is zero, least recently used first. */
  evictable: Set<number>;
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
export function insert(cache: PrefixCache, key: number, page: number): boolean {
  if (cache.pageByKey.has(key) || cache.entries.has(page)) return false;
  cache.pageByKey.set(key, page);
  cache.entries.set(page, { key, refCount: 1 });
  return true;
}

export function erase(cache: PrefixCache, page: number): void {
  cache.pageByKey.delete(required(cache.entries.get(page), 'cached page').key);
  cache.entries.delete(page);
  cache.evictable.delete(page);
}

export function changeRefCount(cache: PrefixCache, page: number, change: 1 | -1): void {
  const { key, refCount } = required(cache.entries.get(page), 'cached page');
  cache.entries.set(page, { key, refCount: refCount + change });
  if (refCount + change === 0) cache.evictable.add(page);
  else cache.evictable.delete(page);
}

/** Erases up to `count` pages, and returns them. */
export function evict(cache: PrefixCache, count: number): number[] {
  const pages: number[] = [];
  for (const page of cache.evictable) {
    if (pages.length === count) break;
    pages.push(page);
    erase(cache, page);
  }
  return pages;
}
