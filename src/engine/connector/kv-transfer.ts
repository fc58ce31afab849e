// One-sided copies from pool to pool, as RDMA makes them. One worker posts a copy, and the other takes no part.
// The addresses are fixed when it is posted, and it lands there whoever has the pages by then.
// Nothing here knows a role: a worker that posts a copy out of its pool pushes, and one that posts a copy in pulls.
// Copies to and from the host tier go the same way, each in one batch.

import { chunkPages, type EngineConfig } from '../../protocol/config';
import type { Batch } from '../../protocol/events';
import { isBatch } from '../../protocol/faults';
import { legOf, workerOf } from '../../protocol/fleet';
import type { PageTable } from '../../protocol/page-table';
import type { PoolId, WorkerId } from '../../protocol/workers';
import type { StepContext } from '../context';
import { writtenMarks } from '../marks';

/** A request has at most one transfer from one pool to another, so those three make an id that no order of events changes. */
export type TransferId = `${number} ${PoolId}>${PoolId}`;

/** The source table's k-th page goes into the target's k-th. */
export interface TransferPath {
  readonly request: number;
  readonly postedBy: WorkerId;
  readonly from: PoolId;
  readonly to: PoolId;
  readonly source: PageTable;
  readonly target: PageTable;
  /** It lands only after the transfers that were posted before it between the same pools. */
  readonly inOrder: boolean;
}

/** The pages between the two counts are on their way: one batch on the wire, and the rest not yet sent. */
export interface Transfer extends TransferPath {
  readonly id: TransferId;
  readonly landedPages: number;
  readonly postedPages: number;
  /** The transfer that must land first. */
  readonly behind?: TransferId;
  /** Its poster was told that it failed, and will not hear that it has landed. */
  readonly failed?: true;
}

/** The transfers under way, listed by the request that they serve. */
export type KvTransfers = Map<number, readonly Transfer[]>;

export interface TransferContext extends StepContext {
  readonly kvTransfers: KvTransfers;
}

export function findTransfer(kvTransfers: KvTransfers, request: number, id: TransferId): Transfer | undefined {
  return kvTransfers.get(request)?.find((transfer) => transfer.id === id);
}

/** The request's transfer from prefill to decode, if one is under way. */
export function handoffOf(kvTransfers: KvTransfers, request: number): Transfer | undefined {
  return kvTransfers.get(request)?.find((transfer) => legOf(transfer) === 'handoff');
}

/** Whether its poster is still waiting for that to land. */
export function isAwaited(kvTransfers: KvTransfers, request: number): boolean {
  const handoff = handoffOf(kvTransfers, request);
  return handoff !== undefined && !handoff.failed;
}

/** Posts the entries of both tables from `first` up to `end`. They join the path's transfer, if it has one under way. */
export function post(path: TransferPath, first: number, end: number, context: TransferContext): void {
  const id: TransferId = `${path.request} ${path.from}>${path.to}`;
  const { landedPages, behind } = findTransfer(context.kvTransfers, path.request, id) ?? {
    landedPages: first,
    behind: path.inOrder ? lastInLine(path, context.kvTransfers) : undefined,
  };
  save({ ...path, id, landedPages, postedPages: end, behind }, context);
  const pulled = workerOf(context.config, path.postedBy).poolId === path.to;
  context.emit({ kind: 'posted', pulled, ...batchOf(path, first, end) });
}

/** How many pages are on the wire. No batch spans two of prefill's chunks. */
export function batchPages(transfer: Transfer, config: EngineConfig): number {
  const { landedPages, postedPages } = transfer;
  if (legOf(transfer) !== 'handoff') return postedPages;
  const restOfChunk = chunkPages(config) - (landedPages % chunkPages(config));
  return Math.min(postedPages - landedPages, restOfChunk, config.defences.maxTransferPages ?? restOfChunk);
}

/** The batch on the wire arrives, and the next sets out. Returns whether all of it came, which only the host tier tells its poster. */
export function land(transfer: Transfer, context: TransferContext): boolean {
  const { request, landedPages: first } = transfer;
  const end = first + batchPages(transfer, context.config);
  save({ ...transfer, landedPages: end }, context);
  const isLost = context.isLost(request, (target) => isBatch(target, legOf(transfer), first, end - first));
  const firstLost = isLost ? first : Math.min(end, Math.max(first, pagesThatArrive(transfer, context)));
  if (first < firstLost) {
    const batch = batchOf(transfer, first, firstLost);
    context.enqueue({ kind: 'copy', ...batch, marks: writtenMarks(context.config.defences) });
    context.emit({ kind: 'landed', ...batch });
  }
  if (firstLost < end) context.emit({ kind: 'lost', ...batchOf(transfer, firstLost, end) });
  if (end === transfer.postedPages) letNextGo(transfer, context);
  return firstLost === end;
}

/** A fault: the call that posted the copy times out. The batch on the wire goes on all the same. */
export function failSend(transfer: Transfer, context: TransferContext): void {
  save({ ...withoutUnsent(transfer, context), failed: true }, context);
  context.emit({ kind: 'gave-up', request: transfer.request });
  letNextGo(transfer, context);
}

/** Too late for the batch that is on the wire. */
export function cancelUnsent(request: number, context: TransferContext): void {
  const handoff = handoffOf(context.kvTransfers, request);
  if (handoff) save(withoutUnsent(handoff, context), context);
}

function withoutUnsent(transfer: Transfer, { config }: TransferContext): Transfer {
  return { ...transfer, postedPages: transfer.landedPages + batchPages(transfer, config) };
}

/** A transfer with nothing left to land is dropped. */
function save(transfer: Transfer, { kvTransfers }: TransferContext): void {
  const { request, id, landedPages, postedPages } = transfer;
  const transfers = kvTransfers.get(request)?.filter((other) => other.id !== id) ?? [];
  if (landedPages < postedPages) transfers.push(transfer);
  if (transfers.length > 0) kvTransfers.set(request, transfers);
  else kvTransfers.delete(request);
}

function pagesThatArrive(transfer: Transfer, context: TransferContext): number {
  const { request, target } = transfer;
  if (legOf(transfer) !== 'handoff') return target.length;
  if (context.hasFault(request, 'lose-transfer')) return 0;
  return context.hasFault(request, 'partial-transfer') ? Math.floor(target.length / 2) : target.length;
}

function lastInLine({ from, to }: TransferPath, kvTransfers: KvTransfers): TransferId | undefined {
  const line = [...kvTransfers.values()].flat().filter((each) => each.from === from && each.to === to && !each.failed);
  const followed = new Set(line.map(({ behind }) => behind));
  return line.find(({ id }) => !followed.has(id))?.id;
}

function letNextGo({ id, inOrder }: Transfer, context: TransferContext): void {
  const next = inOrder && [...context.kvTransfers.values()].flat().find(({ behind }) => behind === id);
  if (!next) return;
  save({ ...next, behind: undefined }, context);
  context.emit({ kind: 'departed', request: next.request });
}

function batchOf({ request, from, to, source, target }: TransferPath, first: number, end: number): Batch {
  return { request, from, to, source: source.slice(first, end), target: target.slice(first, end) };
}
