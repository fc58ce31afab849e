// What every slot holds and who holds every page, worked out from the trace alone.

import { required } from '../base/required';
import { HOST_POOL, type Pools, poolsOf } from '../protocol/fleet';
import { PageTable } from '../protocol/page-table';
import type { PageRange } from '../protocol/pages';
import type { PoolId, PoolOwner } from '../protocol/workers';
import { RangeMap } from './range-map';

/** What neighbouring slots hold that were written together. */
export interface Written {
  /** The request that they were written for. */
  readonly writer: number;
  /** A slot's index in the pool, plus this, is the position that it was written for. */
  readonly shift: number;
  /** The request whose prompt the tokens first came from. It differs from `writer` after a leak. */
  readonly origin: number;
  /** For output tokens, as opposed to the prompt's. */
  readonly reply?: WrittenReply;
  /** It holds the placeholder, and not the first token of the prompt. */
  readonly placeholder?: true;
}

/** The output tokens that decode has written for a request, from position `from` on. A trace with no tokens has none. */
export interface WrittenReply {
  readonly from: number;
  readonly tokens: number[];
  /** With a trained model: each other request whose slots it read, and the position from which its own blend those in. */
  blended?: Map<number, number>;
}

export interface PoolLedger {
  readonly pages: number;
  /** By slot. One with no value holds zeros. */
  slots: RangeMap<Written>;
  /** By page, the requests that hold it. Outside the cache, more than one means that the allocator was misled. */
  holders: RequestsByPage;
  /** The pages that the prefix cache has. */
  cached: RangeMap<true>;
  /** Each open request's page table on this worker. */
  tables: Map<number, PageTable>;
}

export interface Ledger {
  readonly pageTokens: number;
  /** Empty for a prompt whose tokens are not known. */
  promptOf(request: number): ArrayLike<number>;
  adapterOf(request: number): string | undefined;
  /** Which pool each worker's events are about. */
  readonly poolIds: ReadonlyMap<PoolOwner, PoolId>;
  pools: Map<PoolId, PoolLedger>;
  /** Each open request's latest token, which decode writes next, and where that came from. */
  latest: Map<number, { token: number; origin: number }>;
  replies: Map<number, WrittenReply>;
}

export function createLedger(
  config: Pools,
  promptOf: Ledger['promptOf'],
  adapterOf: Ledger['adapterOf'] = () => undefined,
): Ledger {
  const { pageTokens, workers } = config;
  const createPool = (pages: number): PoolLedger => ({
    pages,
    slots: RangeMap.blank(pages * pageTokens, writtenTogether),
    holders: noRequests(pages),
    cached: RangeMap.blank(pages, () => true),
    tables: new Map(),
  });
  const pools = new Map(poolsOf(config).map(({ id, pages }) => [id, createPool(pages)]));
  const poolIds = new Map<PoolOwner, PoolId>(workers.map(({ id, poolId }) => [id, poolId])).set('host', HOST_POOL);
  return { pageTokens, promptOf, adapterOf, poolIds, pools, latest: new Map(), replies: new Map() };
}

export function copyLedger({ pageTokens, promptOf, adapterOf, poolIds, pools, latest, replies }: Ledger): Ledger {
  return {
    pageTokens,
    promptOf,
    adapterOf,
    poolIds,
    pools: new Map(Array.from(pools, ([id, pool]) => [id, copyPool(pool)])),
    latest: new Map(latest),
    replies: new Map(replies),
  };
}

function copyPool({ pages, slots, holders, cached, tables }: PoolLedger): PoolLedger {
  return { pages, slots: slots.copy(), holders: holders.copy(), cached: cached.copy(), tables: new Map(tables) };
}

export function poolOf(ledger: Ledger, worker: PoolOwner): PoolLedger {
  return poolById(ledger, required(ledger.poolIds.get(worker), 'worker'));
}

export function poolById(ledger: Ledger, pool: PoolId): PoolLedger {
  return required(ledger.pools.get(pool), 'pool');
}

/** Under another adapter, the same tokens give other keys and values. */
export function haveOneAdapter(ledger: Ledger, a: number, b: number): boolean {
  return ledger.adapterOf(a) === ledger.adapterOf(b);
}

export function tableOf(ledger: Ledger, worker: PoolOwner, request: number): PageTable {
  return poolOf(ledger, worker).tables.get(request) ?? PageTable.EMPTY;
}

function writtenTogether(a: Written, b: Written): boolean {
  return a.writer === b.writer && a.shift === b.shift && a.origin === b.origin && !a.reply === !b.reply;
}

/** By page, a list of requests. A page with none has no value. */
export type RequestsByPage = RangeMap<readonly number[]>;

export function noRequests(pages: number): RequestsByPage {
  return RangeMap.blank(pages, (a, b) => a.length === b.length && a.every((request, index) => request === b[index]));
}

export function addRequest(byPage: RequestsByPage, pages: readonly PageRange[], request: number): void {
  const alone = [request];
  for (const [first, count] of pages) {
    const before = byPage.runs(first, first + count);
    byPage.set(first, first + count, alone);
    for (const { start, end, value } of before) byPage.set(start, end, [...value, request]);
  }
}

export function removeRequest(byPage: RequestsByPage, pages: readonly PageRange[], request: number): void {
  for (const [first, count] of pages) {
    for (const { start, end, value } of byPage.runs(first, first + count)) {
      const others = value.filter((other) => other !== request);
      byPage.set(start, end, others.length > 0 ? others : undefined);
    }
  }
}
