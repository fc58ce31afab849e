// A pulled transfer, as vLLM makes one with NIXL.
//
//   prefill → decode    offer       where the finished prompt lies, for as long as its lease lasts
//   decode  → prefill   heartbeat   (a defence) keep the lease
//   decode  ← prefill   (the pages, once decode has room)
//   decode  → prefill   end-lease
//
// Nothing tells decode that a lease has expired, so it may read pages that another request now has.

import { required } from '../../base/required';
import { workerOf } from '../../protocol/fleet';
import { PageTable } from '../../protocol/page-table';
import { freePages } from '../page-pool';
import type { KvConnector, KvReceiver, KvRequest, KvSender, Receiving, Sending } from './connector';
import { cancelUnsent, handoffOf, post, type TransferContext } from './kv-transfer';

const sender: KvSender = {
  receive(worker, _from, { kind, request }, context) {
    const { leases } = worker.connectorState;
    const lease = leases.get(request);
    if (kind === 'end-lease') endLease(worker, request, context);
    if (kind !== 'heartbeat' || !lease) return;
    // The first heartbeat stands for all that follow, as no worker here ever crashes. It stops the timer.
    leases.set(request, { ...lease, renewed: true });
    context.emit({ kind: 'lease-renewed', request });
  },

  isReady: () => true,

  finish({ connectorState }, { request, peer, table }, handoff, context) {
    const pages = table.slice();
    connectorState.leases.set(request, { pages, renewed: false });
    context.emit({ kind: 'leased', request, pages, to: peer });
    context.send(peer, { kind: 'offer', request, pages, ...handoff });
  },

  release({ pool, connectorState }, { request, table }, context) {
    if (!connectorState.leases.has(request)) freePages(pool, request, table.slice(), context);
  },

  expireLease(worker, request, context) {
    context.emit({ kind: 'lease-expired', request });
    endLease(worker, request, context);
  },
};

/** Frees a lease's pages, if its timer has not done so already. */
function endLease({ pool, connectorState: { leases } }: Sending, request: number, context: TransferContext): void {
  const pages = leases.get(request)?.pages ?? [];
  leases.delete(request);
  freePages(pool, request, pages, context);
}

const receiver: KvReceiver = {
  receive({ requests, connectorState }, from, message, context) {
    if (message.kind !== 'offer') return undefined;
    const { request } = message;
    if (requests.has(request)) {
      connectorState.offers.set(request, { source: PageTable.of(message.pages), handoff: message });
      if (context.config.defences.leaseHeartbeat) context.send(from, { kind: 'heartbeat', request });
    } else {
      context.send(from, { kind: 'end-lease', request });
      context.emit({ kind: 'closed', request });
    }
    return undefined;
  },

  isReady: ({ connectorState }, request) => connectorState.offers.has(request),

  // As in a push, the shorter list of pages wins.
  start({ id, pool, connectorState }, { request, peer, table: target }, context) {
    const { source } = required(connectorState.offers.get(request), 'offer');
    const pools = { from: workerOf(context.config, peer).poolId, to: pool.id };
    const pages = Math.min(source.length, target.length);
    post({ request, postedBy: id, ...pools, source, target, inOrder: false }, 0, pages, context);
  },

  afterLanding(worker, request, context) {
    if (handoffOf(context.kvTransfers, request)) return undefined;
    const entry = worker.requests.get(request);
    if (!entry) return { kind: 'drained' };
    const { handoff } = required(worker.connectorState.offers.get(request), 'offer');
    returnOffer(worker, entry, context);
    return { kind: 'complete', handoff };
  },

  // Decode posted the reads itself, so it has nobody to ask.
  drain: ({ request }, { kvTransfers }) => (handoffOf(kvTransfers, request) ? undefined : { kind: 'drained' }),

  release(worker, entry, context) {
    cancelUnsent(entry.request, context);
    returnOffer(worker, entry, context);
  },
};

/** Tells prefill, once, that decode will post no more reads. */
function returnOffer({ connectorState }: Receiving, { request, peer }: KvRequest, context: TransferContext): void {
  if (connectorState.offers.delete(request)) context.send(peer, { kind: 'end-lease', request });
}

export const pullConnector: KvConnector = { sender, receiver };
