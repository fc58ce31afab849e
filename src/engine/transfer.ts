// One-sided copies from pool to pool. One worker posts them; the other takes no part, and cannot call them back.
// Nothing here knows a role: a worker that posts a copy out of its pool pushes, and one that posts a copy in pulls.

import { required } from '../base/required';
import type { Batch } from '../protocol/events';
import { writtenMarks } from './stamping';
import type { Turn } from './turn';
import type { TransferPath } from './wire';
import { pagesOnTheWire } from './wire';

/** Posts the entries of both tables from `first` up to `end`. */
export function post(request: number, path: TransferPath, first: number, end: number, turn: Turn): void {
  turn.wire.set(request, { path, landedPages: turn.wire.get(request)?.landedPages ?? first, postedPages: end });
  turn.emit({ kind: 'posted', ...batchOf(request, path, first, end) });
}

/** The batch on the wire arrives, and the next sets out. */
export function land(request: number, turn: Turn): void {
  const { wire, config } = turn;
  const transfer = required(wire.get(request), 'transfer to land');
  const landedPages = transfer.landedPages + pagesOnTheWire(transfer, config.defences);
  if (landedPages < transfer.postedPages) wire.set(request, { ...transfer, landedPages });
  else wire.delete(request);
  const batch = batchOf(request, transfer.path, transfer.landedPages, landedPages);
  if (turn.suffers(request, 'lose-transfer')) {
    turn.emit({ kind: 'lost', ...batch });
    return;
  }
  turn.queue({ kind: 'copy', ...batch, marks: writtenMarks(config.defences) });
  turn.emit({ kind: 'landed', ...batch });
}

/** Too late for the batch that is on the wire. */
export function cancelUnsent(request: number, { wire, config }: Turn): void {
  const transfer = wire.get(request);
  if (!transfer) return;
  wire.set(request, { ...transfer, postedPages: transfer.landedPages + pagesOnTheWire(transfer, config.defences) });
}

function batchOf(request: number, { from, to, source, target }: TransferPath, first: number, end: number): Batch {
  return { request, from, to, source: source.slice(first, end), target: target.slice(first, end) };
}
