// Brings the ledger up to date with one event.

import type { Batch, TraceEvent } from '../protocol/events';
import { movesBetween } from '../protocol/pages';
import type { WorkerId } from '../protocol/workers';
import { addRequest, removeRequest } from './holders';
import type { Ledger } from './ledger';
import { poolOf, tableOf } from './ledger';
import { sourceOf } from './reads';

export function record(ledger: Ledger, event: TraceEvent): void {
  const { pageTokens, inherited } = ledger;
  switch (event.kind) {
    case 'allocated':
      poolOf(ledger, event.worker).tables.set(
        event.request,
        tableOf(ledger, event.worker, event.request).concat(event.pages),
      );
      addRequest(poolOf(ledger, event.worker).holders, event.pages, event.request);
      break;
    case 'released':
      removeRequest(poolOf(ledger, event.worker).holders, event.pages, event.request);
      break;
    case 'cleared':
      for (const [first, count] of event.pages) {
        poolOf(ledger, event.worker).slots.set(first * pageTokens, (first + count) * pageTokens, undefined);
      }
      break;
    case 'prefilled':
      write(ledger, event.worker, event.request, event.position, event.count, false);
      break;
    case 'landed':
      copyPages(ledger, event);
      break;
    case 'decoded':
      for (const [index, request] of event.requests.entries()) {
        write(ledger, event.worker, request, event.positions[index] as number, event.count, true);
      }
      break;
    case 'sampled':
      for (const { request, position } of event.samples) {
        inherited.set(request, sourceOf(ledger, event.worker, request, position).origin ?? request);
      }
      break;
    case 'closed':
      poolOf(ledger, event.worker).tables.delete(event.request);
      if (inherited.has(event.request) && ![...ledger.pools.values()].some(({ tables }) => tables.has(event.request))) {
        inherited.delete(event.request);
      }
      break;
  }
}

function write(
  ledger: Ledger,
  worker: WorkerId,
  writer: number,
  from: number,
  total: number,
  generated: boolean,
): void {
  const origin = (generated ? ledger.inherited.get(writer) : undefined) ?? writer;
  const { slots } = poolOf(ledger, worker);
  for (const { position, slot, count } of tableOf(ledger, worker, writer).slotRuns(from, total, ledger.pageTokens)) {
    slots.set(slot, slot + count, { writer, shift: position - slot, origin, generated });
  }
}

function copyPages(ledger: Ledger, batch: Batch): void {
  const { pageTokens } = ledger;
  const [source, target] = [poolOf(ledger, batch.from).slots, poolOf(ledger, batch.to).slots];
  for (const { from, to, pages } of movesBetween(batch.source, batch.target)) {
    const distance = (to - from) * pageTokens;
    target.set(to * pageTokens, (to + pages) * pageTokens, undefined);
    for (const { start, end, value } of source.runs(from * pageTokens, (from + pages) * pageTokens)) {
      target.set(start + distance, end + distance, { ...value, shift: value.shift - distance });
    }
  }
}
