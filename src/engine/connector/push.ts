// A pushed transfer, as SGLang makes one with Mooncake.
//
//   decode  → prefill   handles         where to write
//   prefill → decode    (the pages, chunk by chunk)
//   prefill → decode    transfer-done
//
// Only prefill knows whether a write is still on its way. So to hold pages safely, decode sends `drain`, and waits for `drained`.

import { required } from '../../base/required';
import { workerOf } from '../../protocol/fleet';
import { PageTable } from '../../protocol/page-table';
import { pagesFor } from '../../protocol/pages';
import { rulesOf } from '../../protocol/rules';
import { endHold, freePages, holdPages } from '../page-pool';
import type { KvConnector, KvReceiver, KvSender, Sending } from './connector';
import { cancelUnsent, handoffOf, isAwaited, post, type TransferContext } from './kv-transfer';

const sender: KvSender = {
  receive(worker, from, message, context) {
    const { request } = message;
    if (message.kind === 'handles' && worker.requests.has(request))
      worker.connectorState.handles.set(request, PageTable.of(message.pages));
    if (message.kind !== 'drain') return;
    worker.connectorState.draining.set(request, from);
    settleIfDrained(worker, request, context);
  },

  isReady: ({ connectorState }, request) => connectorState.handles.has(request),

  // Nothing compares the number of pages with the number of handles: the shorter list wins.
  // So a placeholder fills the first of decode's pages, and the rest stay as their last owners left them.
  send({ id, pool, connectorState }, { request, peer, table }, from, to, context) {
    const { config } = context;
    const target = required(connectorState.handles.get(request), 'handles');
    const [first, end] = [from / config.pageTokens, Math.min(pagesFor(to, config.pageTokens), target.length)];
    if (end <= first) return;
    const pools = { from: pool.id, to: workerOf(config, peer).poolId };
    const inOrder = rulesOf(config).writesInOrder;
    post({ request, postedBy: id, ...pools, source: table, target, inOrder }, first, end, context);
  },

  finish(_worker, { request, peer }, handoff, context) {
    context.send(peer, { kind: 'transfer-done', request, ...handoff });
  },

  release({ pool, connectorState }, { request, table }, context) {
    connectorState.handles.delete(request);
    cancelUnsent(request, context);
    // A policy that would hold the pages which a copy writes also holds those that it reads.
    const isStillRead =
      table.length > 0 &&
      isAwaited(context.kvTransfers, request) &&
      !context.policy.shouldRelease({ event: 'aborted', transferComplete: false });
    if (isStillRead) holdPages(pool, request, table.slice(), false, context);
    else freePages(pool, request, table.slice(), context);
  },

  afterLateCopy: settleIfDrained,
};

/** A send that has failed is no longer waited for, but may still land. The policy says whether that passes for drained. */
function settleIfDrained({ pool, connectorState }: Sending, request: number, context: TransferContext): void {
  if (isAwaited(context.kvTransfers, request)) return;
  endHold(pool, request, context);
  const asker = connectorState.draining.get(request);
  connectorState.draining.delete(request);
  if (!asker) return;
  const sendFailed = handoffOf(context.kvTransfers, request) !== undefined;
  if (!sendFailed || context.policy.shouldRelease({ event: 'send-failed', transferComplete: false }))
    context.send(asker, { kind: 'drained', request });
}

const receiver: KvReceiver = {
  receive(_worker, _from, message) {
    if (message.kind === 'transfer-done') return { kind: 'complete', handoff: message };
    return message.kind === 'drained' ? { kind: 'drained' } : undefined;
  },

  isReady: () => true,

  start(_worker, { request, peer, table }, context) {
    context.send(peer, { kind: 'handles', request, pages: table.slice() });
  },

  drain({ request, peer }, context) {
    context.send(peer, { kind: 'drain', request });
    return undefined;
  },
};

export const pushConnector: KvConnector = { sender, receiver };
