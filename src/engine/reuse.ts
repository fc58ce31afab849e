// How prefill uses its prefix cache: it takes a prompt's first pages from it, and enters those that it writes.

import type { EngineConfig } from '../protocol/config';
import { fromRanges, toRanges } from '../protocol/pages';
import { addUser, lookUp, register, unregister } from './cache';
import type { PrefillRequest, PrefillWorker } from './prefill-state';
import type { Turn } from './turn';

/** The last token is always computed, as the reply's first comes from it. */
function hitsFor({ cache }: PrefillWorker, { keys, promptTokens }: PrefillRequest, pageTokens: number): number[] {
  return lookUp(cache, keys, Math.floor((promptTokens - 1) / pageTokens));
}

/** Hits that another request is using take no room that is available now. */
export function tokensInUseAlready(worker: PrefillWorker, entry: PrefillRequest, { pageTokens }: EngineConfig): number {
  return hitsFor(worker, entry, pageTokens).filter((page) => !worker.cache.idle.has(page)).length * pageTokens;
}

/** The hits become the front of the request's table, and count as computed. */
export function reusePrefix(worker: PrefillWorker, entry: PrefillRequest, turn: Turn): void {
  const { pageTokens } = turn.config;
  const hits = hitsFor(worker, entry, pageTokens);
  for (const page of hits) addUser(worker.cache, page);
  const pages = toRanges(hits);
  entry.table = entry.table.concat(pages);
  entry.cachedTokens = hits.length * pageTokens;
  entry.computedTokens = entry.cachedTokens;
  turn.emit({ kind: 'reused', request: entry.request, pages });
}

/** Enters the whole pages between two positions of the prompt, whether or not they have been written. */
export function cachePages(worker: PrefillWorker, entry: PrefillRequest, from: number, to: number, turn: Turn): void {
  const { request, keys, table } = entry;
  const first = from / turn.config.pageTokens;
  const pages = keys.slice(first, Math.floor(to / turn.config.pageTokens)).flatMap((key, index) => {
    const page = table.at(first + index);
    return !worker.cache.entries.has(page) && register(worker.cache, key, page) ? [page] : [];
  });
  if (pages.length > 0) turn.emit({ kind: 'cached', request, pages: toRanges(pages) });
}

/** The defence against entering pages too soon. */
export function rollBackUnwritten({ cache }: PrefillWorker, entry: PrefillRequest, turn: Turn): void {
  const unwritten = fromRanges(entry.table.slice(Math.floor(entry.computedTokens / turn.config.pageTokens)));
  const pages = unwritten.filter((page) => cache.entries.has(page));
  for (const page of pages) unregister(cache, page);
  if (pages.length > 0) turn.emit({ kind: 'evicted', request: entry.request, pages: toRanges(pages) });
}
