// The prefix cache: whole pages of prompts, found by key. It trusts a key, and never looks at what a page holds.

import { required } from '../base/required';

export interface PrefixCache {
  pageByKey: Map<number, number>;
  /** By page. `users` is how many entries of page tables name it. */
  entries: Map<number, { readonly key: number; readonly users: number }>;
  /** The pages with no user, least recently used first. Only these can be evicted. */
  idle: Set<number>;
}

export function createCache(): PrefixCache {
  return { pageByKey: new Map(), entries: new Map(), idle: new Set() };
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

/** The page's owner becomes its first user. False if the key is taken. */
export function register(cache: PrefixCache, key: number, page: number): boolean {
  if (cache.pageByKey.has(key)) return false;
  cache.pageByKey.set(key, page);
  cache.entries.set(page, { key, users: 1 });
  return true;
}

export function unregister(cache: PrefixCache, page: number): void {
  cache.pageByKey.delete(required(cache.entries.get(page), 'cached page').key);
  cache.entries.delete(page);
  cache.idle.delete(page);
}

export function addUser(cache: PrefixCache, page: number): void {
  countUsers(cache, page, 1);
  cache.idle.delete(page);
}

export function removeUser(cache: PrefixCache, page: number): void {
  if (countUsers(cache, page, -1) === 0) cache.idle.add(page);
}

function countUsers({ entries }: PrefixCache, page: number, change: number): number {
  const { key, users } = required(entries.get(page), 'cached page');
  entries.set(page, { key, users: users + change });
  return users + change;
}

export function evict(cache: PrefixCache, count: number): number[] {
  const pages: number[] = [];
  for (const page of cache.idle) {
    if (pages.length === count) break;
    pages.push(page);
    unregister(cache, page);
  }
  return pages;
}
