import { type PageTable, toRanges } from '../protocol/pages';
import { writtenMarks } from './stamping';
import type { Turn } from './turn';

/** A write straight into decode's memory. Decode takes no part in it, and cannot call it back. */
export interface Batch {
  request: number;
  source: PageTable;
  target: PageTable;
}

/** Batches in the order posted. Each request's oldest is on the wire; the rest are not yet sent. */
export type Wire = Batch[];

export function post(wire: Wire, { request, source, target }: Batch, turn: Turn): void {
  const size = turn.config.defences.maxTransferPages ?? source.length;
  for (let first = 0; first < source.length; first += size) {
    wire.push({ request, source: source.slice(first, first + size), target: target.slice(first, first + size) });
  }
  turn.emit({ kind: 'posted', ...describe({ request, source, target }) });
}

export function inFlight(wire: Wire): Batch[] {
  const seen = new Set<number>();
  return wire.filter(({ request }) => !seen.has(request) && seen.add(request));
}

export function isSending(wire: Wire, request: number): boolean {
  return wire.some((batch) => batch.request === request);
}

/** Copies to the addresses fixed at posting, whoever holds those pages by now. */
export function land(wire: Wire, request: number, turn: Turn): void {
  const index = wire.findIndex((batch) => batch.request === request);
  const batch = wire[index];
  if (!batch) throw new Error(`Request ${request} has no batch in flight`);
  wire.splice(index, 1);
  if (turn.suffers(request, 'lose-transfer')) {
    turn.emit({ kind: 'lost', ...describe(batch) });
    return;
  }
  turn.queue({ kind: 'copy', source: batch.source, target: batch.target, marks: writtenMarks(turn.config.defences) });
  turn.emit({ kind: 'landed', ...describe(batch) });
}

/** The wire without this request's unsent batches. */
export function cancelUnsent(wire: Wire, request: number): Wire {
  const sent = wire.find((batch) => batch.request === request);
  return wire.filter((batch) => batch.request !== request || batch === sent);
}

function describe({ request, source, target }: Batch) {
  return { request, source: toRanges(source), target: toRanges(target) };
}
