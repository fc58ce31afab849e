// One-sided copies from pool to pool. One worker posts them; the other takes no part, and cannot call them back.
// Nothing here knows a role: a worker that posts a copy out of its pool pushes, and one that posts a copy in pulls.

import { required } from '../base/required';
import type { Batch } from '../protocol/events';
import { isBatch } from '../protocol/faults';
import { rulesOf } from '../protocol/rules';
import { writtenMarks } from './stamping';
import type { Turn } from './turn';
import type { TransferPath } from './wire';
import { pagesOnTheWire } from './wire';

/** Posts the entries of both tables from `first` up to `end`. */
export function post(request: number, path: TransferPath, first: number, end: number, turn: Turn): void {
  const { landedPages, behind } = turn.wire.get(request) ?? { landedPages: first, behind: lastInLine(path, turn) };
  turn.wire.set(request, { path, landedPages, postedPages: end, behind });
  turn.emit({ kind: 'posted', ...batchOf(request, path, first, end) });
}

function lastInLine({ postedBy, from, to }: TransferPath, { wire, config }: Turn): number | undefined {
  if (postedBy !== from || !rulesOf(config).writesInOrder) return undefined;
  const line = [...wire].filter(([, { path, givenUp }]) => path.from === from && path.to === to && !givenUp);
  const followed = new Set(line.map(([, { behind }]) => behind));
  return line.find(([request]) => !followed.has(request))?.[0];
}

function letNextGo(request: number, turn: Turn): void {
  if (!rulesOf(turn.config).writesInOrder) return;
  for (const [next, transfer] of turn.wire) {
    if (transfer.behind !== request) continue;
    turn.wire.set(next, { ...transfer, behind: undefined });
    turn.emit({ kind: 'departed', request: next });
  }
}

/** The batch on the wire arrives, and the next sets out. */
export function land(request: number, turn: Turn): void {
  const { wire, config } = turn;
  const transfer = required(wire.get(request), 'transfer to land');
  const landedPages = transfer.landedPages + pagesOnTheWire(transfer, config.defences);
  if (landedPages < transfer.postedPages) wire.set(request, { ...transfer, landedPages });
  else wire.delete(request);
  const { path, landedPages: first } = transfer;
  const lost = turn.loses(request, (cargo) => isBatch(cargo, first, landedPages - first));
  const firstLost = lost ? first : Math.min(landedPages, Math.max(first, pagesThatArrive(request, path, turn)));
  if (first < firstLost) {
    const batch = batchOf(request, path, first, firstLost);
    turn.queue({ kind: 'copy', ...batch, marks: writtenMarks(config.defences) });
    turn.emit({ kind: 'landed', ...batch });
  }
  if (firstLost < landedPages) turn.emit({ kind: 'lost', ...batchOf(request, path, firstLost, landedPages) });
  if (!wire.has(request)) letNextGo(request, turn);
}

/** The poster is not told of those that do not. */
function pagesThatArrive(request: number, { target }: TransferPath, turn: Turn): number {
  if (turn.suffers(request, 'lose-transfer')) return 0;
  return turn.suffers(request, 'partial-transfer') ? Math.floor(target.length / 2) : target.length;
}

/** A fault: the call that posted the copy times out. The batch on the wire goes on all the same. */
export function giveUp(request: number, turn: Turn): void {
  cancelUnsent(request, turn);
  turn.wire.set(request, { ...required(turn.wire.get(request), 'transfer to give up'), givenUp: true });
  turn.emit({ kind: 'gave-up', request });
  letNextGo(request, turn);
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
