// A pulled transfer, as vLLM's NIXL connector makes one. Prefill keeps a finished prompt under a lease,
// and decode reads it when it has room. Nothing tells decode that a lease has expired.

import { required } from '../base/required';
import type { Handoff } from '../protocol/messages';
import type { DecodeRequest, DecodeWorker } from './decode-state';
import { freePages } from './pool';
import type { PrefillRequest, PrefillWorker } from './prefill-state';
import { post } from './transfer';
import type { Turn } from './turn';
import { chunkPages } from './wire';

export function offerPages(worker: PrefillWorker, entry: PrefillRequest, handoff: Handoff, turn: Turn): void {
  const { request, peer } = entry;
  const pages = entry.table.slice();
  worker.leases.set(request, { pages, renewed: false });
  turn.emit({ kind: 'leased', request, pages, to: peer });
  turn.send(peer, { kind: 'offer', request, pages, ...handoff });
}

export function renewLease({ leases }: PrefillWorker, request: number, turn: Turn): void {
  const lease = leases.get(request);
  if (!lease) return;
  leases.set(request, { ...lease, renewed: true });
  turn.emit({ kind: 'lease-renewed', request });
}

/** Frees a lease's pages, if its timer has not done so already. */
export function endLease(worker: PrefillWorker, request: number, turn: Turn): void {
  const pages = worker.leases.get(request)?.pages ?? [];
  worker.leases.delete(request);
  freePages(worker, request, pages, turn);
}

export function expireLease(worker: PrefillWorker, request: number, turn: Turn): void {
  turn.emit({ kind: 'lease-expired', request });
  endLease(worker, request, turn);
}

/** As in a push, the shorter list of pages wins. */
export function pullPages({ id }: DecodeWorker, entry: DecodeRequest, turn: Turn): void {
  const [source, target] = [required(entry.offered, 'offered pages'), entry.table];
  const path = { postedBy: id, from: entry.peer, to: id, source, target, chunkPages: chunkPages(turn.config) };
  post(entry.request, path, 0, Math.min(source.length, target.length), turn);
}

/** Tells prefill, once, that decode will post no more reads. */
export function returnOffer(entry: DecodeRequest, turn: Turn): void {
  if (entry.offered) turn.send(entry.peer, { kind: 'end-lease', request: entry.request });
  entry.offered = undefined;
}
