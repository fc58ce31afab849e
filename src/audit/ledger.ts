// What every slot holds and who holds every page, worked out from the trace alone.

import { required } from '../base/required';
import type { EngineConfig } from '../protocol/config';
import { PageTable } from '../protocol/page-table';
import type { WorkerId } from '../protocol/workers';
import type { RequestsByPage } from './holders';
import { noRequests } from './holders';
import { RangeMap } from './range-map';

/** What neighbouring slots hold that were written together. */
export interface Written {
  /** The request that they were written for. */
  readonly writer: number;
  /** A slot's index in the pool, plus this, is the position that it was written for. */
  readonly shift: number;
  /** The request whose prompt the tokens first came from. It differs from `writer` after a leak. */
  readonly origin: number;
  /** Output tokens, as opposed to the prompt's. */
  readonly generated: boolean;
}

export interface PoolLedger {
  readonly pages: number;
  /** By slot. One with no value holds zeros. */
  slots: RangeMap<Written>;
  /** By page, the requests that hold it. More than one means that the allocator was misled. */
  holders: RequestsByPage;
  /** Each open request's page table on this worker. */
  tables: Map<number, PageTable>;
}

/** How many tokens two requests' prompts have in common at the start. Infinity if they are the same prompt. */
export type SharedPrefix = (a: number, b: number) => number;

export interface Ledger {
  readonly pageTokens: number;
  readonly sharedPrefix: SharedPrefix;
  pools: Map<WorkerId, PoolLedger>;
  /** The origin of a request's latest token, where it is not the request itself. Decode writes that token next. */
  inherited: Map<number, number>;
}

export function createLedger(
  { pageTokens, workers }: Pick<EngineConfig, 'pageTokens' | 'workers'>,
  sharedPrefix: SharedPrefix,
): Ledger {
  const createPool = (pages: number): PoolLedger => ({
    pages,
    slots: RangeMap.blank(pages * pageTokens, writtenTogether),
    holders: noRequests(pages),
    tables: new Map(),
  });
  const pools = new Map(workers.map(({ id, poolPages }) => [id, createPool(poolPages)]));
  return { pageTokens, sharedPrefix, pools, inherited: new Map() };
}

export function copyLedger({ pageTokens, sharedPrefix, pools, inherited }: Ledger): Ledger {
  return {
    pageTokens,
    sharedPrefix,
    pools: new Map(Array.from(pools, ([id, pool]) => [id, copyPool(pool)])),
    inherited: new Map(inherited),
  };
}

function copyPool({ pages, slots, holders, tables }: PoolLedger): PoolLedger {
  return { pages, slots: slots.copy(), holders: holders.copy(), tables: new Map(tables) };
}

export function poolOf(ledger: Ledger, worker: WorkerId): PoolLedger {
  return required(ledger.pools.get(worker), 'pool');
}

export function tableOf(ledger: Ledger, worker: WorkerId, request: number): PageTable {
  return poolOf(ledger, worker).tables.get(request) ?? PageTable.EMPTY;
}

function writtenTogether(a: Written, b: Written): boolean {
  return a.writer === b.writer && a.shift === b.shift && a.origin === b.origin && a.generated === b.generated;
}
