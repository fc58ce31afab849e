// Brings the ledger up to date with one event.

import { remembered, sum } from '../base/collections';
import type { Batch, TraceEvent } from '../protocol/events';
import { HOST_POOL } from '../protocol/fleet';
import { movesBetween, type PageRange } from '../protocol/pages';
import type { WorkerId } from '../protocol/workers';
import type { Ledger, PoolLedger, Written, WrittenReply } from './ledger';
import { addRequest, poolById, poolOf, removeRequest, tableOf } from './ledger';
import { copiedFrom, sourceOf } from './reads';

export function record(ledger: Ledger, event: TraceEvent): void {
  const { pageTokens, latest, replies } = ledger;
  switch (event.kind) {
    case 'allocated':
    case 'reused':
      poolOf(ledger, event.worker).tables.set(
        event.request,
        tableOf(ledger, event.worker, event.request).concat(event.pages),
      );
      addRequest(poolOf(ledger, event.worker).holders, event.pages, event.request);
      break;
    case 'released':
    case 'kept':
      removeRequest(poolOf(ledger, event.worker).holders, event.pages, event.request);
      break;
    case 'cached':
    case 'evicted':
      markCached(poolOf(ledger, event.worker), event.pages, event.kind === 'cached');
      break;
    case 'host-cached':
    case 'host-evicted':
      markCached(poolById(ledger, HOST_POOL), event.pages, event.kind === 'host-cached');
      break;
    case 'overran':
      writeReply(ledger, event.worker, event.request, event.position, 1);
      break;
    case 'leased':
      // The first token must outlive prefill's table, though the reader has no pages yet.
      poolOf(ledger, event.to).tables.set(event.request, tableOf(ledger, event.to, event.request));
      break;
    case 'cleared':
      for (const [first, count] of event.pages) {
        poolOf(ledger, event.worker).slots.set(first * pageTokens, (first + count) * pageTokens, undefined);
      }
      break;
    case 'prefilled':
      write(ledger, event.worker, event.position, event.count, {
        writer: event.request,
        origin: event.request,
        placeholder: event.placeholder,
      });
      break;
    case 'landed':
      copyPages(ledger, event);
      break;
    case 'decoded':
      for (const [index, request] of event.requests.entries()) {
        writeReply(ledger, event.worker, request, event.positions[index] as number, event.count);
      }
      break;
    case 'sampled':
      for (const { request, token, position, drewOn } of event.samples) {
        const copied = drewOn ? null : copiedFrom(ledger, sourceOf(ledger, event.worker, request, position), request);
        latest.set(request, { token, origin: copied ?? request });
      }
      break;
    case 'closed':
      poolOf(ledger, event.worker).tables.delete(event.request);
      if (![...ledger.pools.values()].some(({ tables }) => tables.has(event.request))) {
        latest.delete(event.request);
        replies.delete(event.request);
      }
      break;
  }
}

function markCached({ cached }: PoolLedger, pages: readonly PageRange[], isCached: boolean): void {
  for (const [first, count] of pages) cached.set(first, first + count, isCached || undefined);
}

function writeReply(ledger: Ledger, worker: WorkerId, writer: number, position: number, count: number): void {
  const reply = remembered(ledger.replies, writer, (): WrittenReply => ({ from: position, tokens: [] }));
  const latest = ledger.latest.get(writer);
  // Copies of a ledger share this list. Each that records the event puts the same token in the same place.
  if (latest) reply.tokens[position - reply.from] = latest.token;
  write(ledger, worker, position, count, { writer, origin: latest?.origin ?? writer, reply });
}

function write(
  ledger: Ledger,
  worker: WorkerId,
  from: number,
  total: number,
  { writer, origin, reply, placeholder }: Omit<Written, 'shift'>,
): void {
  const { slots } = poolOf(ledger, worker);
  tableOf(ledger, worker, writer).eachRun(from, total, ledger.pageTokens, (position, slot, count) => {
    slots.set(slot, slot + count, { writer, shift: position - slot, origin, reply, placeholder });
  });
}

function copyPages(ledger: Ledger, batch: Batch): void {
  const { pageTokens } = ledger;
  const [source, target] = [poolById(ledger, batch.from).slots, poolById(ledger, batch.to).slots];
  for (const { from, to, pages } of movesBetween(batch.source, batch.target)) {
    const distance = (to - from) * pageTokens;
    const runs = source.runs(from * pageTokens, (from + pages) * pageTokens);
    const hasZeros = sum(runs.map(({ start, end }) => end - start)) < pages * pageTokens;
    if (hasZeros) target.set(to * pageTokens, (to + pages) * pageTokens, undefined);
    for (const { start, end, value } of runs) {
      target.set(start + distance, end + distance, { ...value, shift: value.shift - distance });
    }
  }
}
