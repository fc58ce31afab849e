// What every slot holds and who holds every page, worked out from the trace alone.

import { type PoolSizes, poolPages } from '../protocol/config';
import type { TraceEvent } from '../protocol/events';
import { fromRanges, type PageTable, pageAt, pagesFor, type Side } from '../protocol/pages';
import { BLANK_PAGE, overwrite, type PageContents, runAt } from './slots';

export interface PoolLedger {
  contents: PageContents[];
  /** For each page, the requests that hold it. More than one means that the allocator was misled. */
  holders: (readonly number[])[];
  /** Each open request's page table on this side. */
  tables: Map<number, PageTable>;
}

export interface Ledger extends Record<Side, PoolLedger> {
  pageTokens: number;
  /** The origin of a request's latest token, where it is not the request itself. Decode writes that token next. */
  inherited: Map<number, number>;
}

/** The slot that a position maps to, and what it held at the time. */
export interface SlotSource {
  side: Side;
  page: number;
  offset: number;
  /** Null for a slot that holds zeros. */
  writer: number | null;
  origin: number | null;
}

const NOBODY: readonly number[] = [];

export function createLedger(sizes: PoolSizes): Ledger {
  const createPool = (side: Side): PoolLedger => ({
    contents: new Array(poolPages(sizes, side)).fill(BLANK_PAGE),
    holders: new Array(poolPages(sizes, side)).fill(NOBODY),
    tables: new Map(),
  });
  return {
    pageTokens: sizes.pageTokens,
    prefill: createPool('prefill'),
    decode: createPool('decode'),
    inherited: new Map(),
  };
}

export function copyLedger({ pageTokens, prefill, decode, inherited }: Ledger): Ledger {
  const copyPool = (pool: PoolLedger): PoolLedger => ({
    contents: pool.contents.slice(),
    holders: pool.holders.slice(),
    tables: new Map(pool.tables),
  });
  return { pageTokens, prefill: copyPool(prefill), decode: copyPool(decode), inherited: new Map(inherited) };
}

export function tableOf(ledger: Ledger, side: Side, request: number): PageTable {
  return ledger[side].tables.get(request) ?? [];
}

export function record(ledger: Ledger, event: TraceEvent): void {
  switch (event.kind) {
    case 'allocated':
      hold(ledger[event.side], event.request, fromRanges(event.pages));
      break;
    case 'released':
      letGo(ledger[event.side], event.request, fromRanges(event.pages));
      break;
    case 'cleared':
      for (const page of fromRanges(event.pages)) ledger[event.side].contents[page] = BLANK_PAGE;
      break;
    case 'prefilled':
      write(ledger, 'prefill', event.request, event.position, event.count);
      break;
    case 'landed':
      copyPages(ledger, fromRanges(event.source), fromRanges(event.target));
      break;
    case 'decoded':
      for (const [index, request] of event.requests.entries()) {
        write(ledger, 'decode', request, event.positions[index] as number, event.count);
      }
      break;
    case 'sampled':
      for (const { request, position } of event.samples) {
        ledger.inherited.set(request, sourceOf(ledger, event.side, request, position).origin ?? request);
      }
      break;
    case 'closed':
      ledger[event.side].tables.delete(event.request);
      if (!ledger.prefill.tables.has(event.request) && !ledger.decode.tables.has(event.request)) {
        ledger.inherited.delete(event.request);
      }
      break;
  }
}

export function sourceOf(ledger: Ledger, side: Side, request: number, position: number): SlotSource {
  const page = pageAt(tableOf(ledger, side, request), position, ledger.pageTokens);
  const offset = position % ledger.pageTokens;
  const run = runAt(ledger[side].contents[page] ?? BLANK_PAGE, offset);
  return { side, page, offset, writer: run?.writer ?? null, origin: run?.origin ?? null };
}

/** What attention over a request's first `length` positions would read that it should not. */
export interface BadReads {
  /** Slots not written for this request and position, zeros included. */
  slots: number;
  /** Other requests whose tokens are among those read. */
  origins: Set<number>;
}

export function badReads(ledger: Ledger, side: Side, request: number, length: number): BadReads {
  const { pageTokens } = ledger;
  const table = tableOf(ledger, side, request);
  const found: BadReads = { slots: length, origins: new Set() };
  for (let index = 0; index < pagesFor(length, pageTokens); index++) {
    const start = index * pageTokens;
    for (const run of ledger[side].contents[table[index] as number] ?? BLANK_PAGE) {
      // Slots past the length are masked, so they are not a read.
      const read = Math.min(run.count, length - start - run.offset);
      if (read <= 0) break;
      if (run.writer === request && run.position === start + run.offset) found.slots -= read;
      if (run.origin !== request) found.origins.add(run.origin);
    }
  }
  return found;
}

function hold(pool: PoolLedger, request: number, pages: number[]): void {
  pool.tables.set(request, (pool.tables.get(request) ?? []).concat(pages));
  const alone = [request];
  for (const page of pages) {
    const holders = pool.holders[page] ?? NOBODY;
    pool.holders[page] = holders.length === 0 ? alone : [...holders, request];
  }
}

function letGo(pool: PoolLedger, request: number, pages: number[]): void {
  for (const page of pages) {
    const holders = pool.holders[page] ?? NOBODY;
    const alone = holders.length === 1 && holders[0] === request;
    pool.holders[page] = alone ? NOBODY : holders.filter((holder) => holder !== request);
  }
}

/** Prefill writes prompts, and decode writes output. */
function write(ledger: Ledger, side: Side, writer: number, from: number, total: number): void {
  const { pageTokens } = ledger;
  const { contents } = ledger[side];
  const table = tableOf(ledger, side, writer);
  const generated = side === 'decode';
  const origin = (generated ? ledger.inherited.get(writer) : undefined) ?? writer;
  for (let position = from; position < from + total; ) {
    const offset = position % pageTokens;
    const count = Math.min(pageTokens - offset, from + total - position);
    const page = pageAt(table, position, pageTokens);
    const run = { offset, count, writer, position, origin, generated };
    contents[page] = count === pageTokens ? [run] : overwrite(contents[page] ?? BLANK_PAGE, run);
    position += count;
  }
}

function copyPages(ledger: Ledger, source: number[], target: number[]): void {
  source.forEach((page, index) => {
    ledger.decode.contents[target[index] as number] = ledger.prefill.contents[page] ?? BLANK_PAGE;
  });
}
