// The prefill worker takes a request in, and lets it go. prefill-step.ts reads its prompt into pages.

import { remove } from '../base/collections';
import { checkContext } from '../protocol/config';
import { rejectionOf } from '../protocol/fleet';
import type { Message, RequestError } from '../protocol/messages';
import { PageTable } from '../protocol/page-table';
import type { Party } from '../protocol/workers';
import { reasonToRetireAtAdmission } from './admission';
import { freePages, holdPages } from './pool';
import { entryOf, type PrefillRequest, type PrefillWorker } from './prefill-state';
import { endLease, renewLease } from './pull';
import { settleIfDrained } from './push';
import { rollBackUnwritten } from './reuse';
import { cancelUnsent } from './transfer';
import type { Turn } from './turn';
import { limitPrompt, PLACEHOLDER_TOKENS, refuse } from './validation';
import { isAwaited } from './wire';

export function receive(worker: PrefillWorker, from: Party, message: Message, turn: Turn): void {
  if (message.kind === 'request') {
    accept(worker, message, turn);
    return;
  }
  const entry = worker.requests.get(message.request);
  if (entry && message.kind === 'handles') {
    entry.handles = PageTable.of(message.pages);
    queueIfReady(worker, entry, turn);
  }
  if (entry && (message.kind === 'abort' || message.kind === 'drain')) abort(worker, entry, turn);
  if (message.kind === 'drain') {
    worker.draining.set(message.request, from);
    settleIfDrained(worker, message.request, turn);
  }
  if (message.kind === 'heartbeat') renewLease(worker, message.request, turn);
  if (message.kind === 'end-lease') endLease(worker, message.request, turn);
}

function accept(worker: PrefillWorker, spec: Extract<Message, { kind: 'request' }>, turn: Turn): void {
  const { request, peer, keys = [] } = spec;
  const overContext = checkContext(turn.config, spec);
  if (overContext) {
    refuse(request, overContext, turn);
    return;
  }
  const { tokens: promptTokens, error } = limitPrompt(worker, spec, turn);
  const entry: PrefillRequest = {
    request,
    peer,
    stage: 'admission',
    promptTokens,
    keys,
    computedTokens: 0,
    table: PageTable.EMPTY,
    handles: null,
    finishedReason: null,
    pendingRejection: null,
  };
  if (error) swapForPlaceholder(entry, error, turn);
  else if (turn.suffers(request, 'prefill-rejects')) swapForPlaceholder(entry, { code: 'prefill-only' }, turn);
  worker.requests.set(request, entry);
  worker.admission.push(request);
}

/** How every engine rejects: note the error for later, and shrink the prompt so that it costs nothing. */
function swapForPlaceholder(entry: PrefillRequest, error: RequestError, turn: Turn): void {
  entry.pendingRejection = error;
  entry.promptTokens = PLACEHOLDER_TOKENS;
  entry.keys = [];
  turn.emit({ kind: 'refused', request: entry.request, error, pending: true });
}

function abort(worker: PrefillWorker, entry: PrefillRequest, turn: Turn): void {
  entry.finishedReason = { code: 'cancelled' };
  // The admission queue sweeps out its own finished requests.
  if (entry.stage !== 'admission') breakOff(worker, entry, turn);
}

export function fail(worker: PrefillWorker, entry: PrefillRequest, error: RequestError, turn: Turn): void {
  turn.send('router', { kind: 'error', request: entry.request, error });
  breakOff(worker, entry, turn);
}

function breakOff(worker: PrefillWorker, entry: PrefillRequest, turn: Turn): void {
  remove(worker.ready, entry.request);
  cancelUnsent(entry.request, turn);
  if (turn.config.defences.cacheRollback) rollBackUnwritten(worker, entry, turn);
  close(worker, entry, turn);
}

export function afterGivingUp(worker: PrefillWorker, request: number, turn: Turn): void {
  const entry = worker.requests.get(request);
  if (entry) fail(worker, entry, { code: 'transfer-failed' }, turn);
  settleIfDrained(worker, request, turn);
}

export function admit(worker: PrefillWorker, turn: Turn): void {
  const entry = entryOf(worker, worker.admission.shift());
  const reason = reasonToRetireAtAdmission(rejectionOf(worker, turn.config), entry);
  if (reason) {
    retire(worker, entry, reason, 'admission', turn);
    return;
  }
  entry.stage = 'waiting';
  turn.emit({ kind: 'admitted', request: entry.request, tokens: entry.promptTokens });
  queueIfReady(worker, entry, turn);
}

function queueIfReady(worker: PrefillWorker, entry: PrefillRequest, { config }: Turn): void {
  if (entry.stage === 'waiting' && (entry.handles || config.transfer === 'pull')) worker.ready.push(entry.request);
}

export function retire(
  worker: PrefillWorker,
  entry: PrefillRequest,
  error: RequestError,
  at: 'admission' | 'after-forward',
  turn: Turn,
): void {
  // The router has already answered a request that it cancelled.
  if (error.code !== 'cancelled') {
    turn.emit({ kind: 'retired', request: entry.request, at });
    turn.send('router', { kind: 'error', request: entry.request, error });
  }
  close(worker, entry, turn);
}

/** Pages under a lease stay where they are. */
export function close(worker: PrefillWorker, { request, table }: PrefillRequest, turn: Turn): void {
  worker.requests.delete(request);
  const defer = turn.config.defences.deferredRelease && isAwaited(turn.wire, request);
  if (!worker.leases.has(request)) (defer ? holdPages : freePages)(worker, request, table.slice(), turn);
  turn.emit({ kind: 'closed', request });
}
