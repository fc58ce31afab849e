// The decode worker reserves pages for a prompt, and waits for them to be filled. decode-step.ts writes the reply.

import { remove } from '../base/collections';
import { required } from '../base/required';
import type { EngineConfig } from '../protocol/config';
import { checkContext } from '../protocol/config';
import { rejectionOf } from '../protocol/fleet';
import type { Carry, Check, Handoff, Message, RequestSpec } from '../protocol/messages';
import type { Outcome } from '../protocol/operations';
import { PageTable } from '../protocol/page-table';
import { type PageRange, pagesFor } from '../protocol/pages';
import { rulesOf } from '../protocol/rules';
import type { Party, WorkerId } from '../protocol/workers';
import { availablePages, seekPages } from './allocator';
import { type DecodeRequest, type DecodeWorker, entryOf, isRunning } from './decode-state';
import { availableTokens, endHold, freePages, holdPages, takePages } from './pool';
import { pullPages, returnOffer } from './pull';
import { stampAllocated, stampReused } from './stamping';
import { cancelUnsent } from './transfer';
import type { Turn } from './turn';
import { limitPrompt, PLACEHOLDER_TOKENS, refuse } from './validation';
import { isAwaited } from './wire';

export function receive(worker: DecodeWorker, from: Party, message: Message, turn: Turn): void {
  if (message.kind === 'request') {
    accept(worker, message, message.peer, turn);
    return;
  }
  if (message.kind === 'drained') endHold(worker, message.request, turn);
  const entry = worker.requests.get(message.request);
  if (entry && message.kind === 'transfer-done') takeOver(worker, entry, message, turn);
  if (entry && message.kind === 'abort') close(worker, entry, turn, !isRunning(entry));
  if (message.kind === 'offer') considerOffer(worker, from, message, turn);
}

function considerOffer(
  worker: DecodeWorker,
  from: Party,
  offer: Extract<Message, { kind: 'offer' }>,
  turn: Turn,
): void {
  const { request } = offer;
  const entry = worker.requests.get(request);
  if (!entry) {
    turn.send(from, { kind: 'end-lease', request });
    turn.emit({ kind: 'closed', request });
    return;
  }
  entry.handoff = offer;
  entry.offered = PageTable.of(offer.pages);
  worker.preallocation.push(request);
  if (turn.config.defences.leaseHeartbeat) turn.send(from, { kind: 'heartbeat', request });
}

function accept(worker: DecodeWorker, spec: RequestSpec, peer: WorkerId, turn: Turn): void {
  const { request } = spec;
  const overContext = checkContext(turn.config, spec);
  const { tokens, error } = overContext ? { tokens: 0, error: overContext } : limitPrompt(worker, spec, turn);
  const rules = rulesOf(turn.config);
  if (error && (overContext || !rules.decodeUsesPlaceholder || rejectionOf(worker, turn.config) === 'at-admission')) {
    refuse(request, error, turn);
    return;
  }
  if (error) turn.emit({ kind: 'refused', request, error, pending: true });
  const promptTokens = error ? PLACEHOLDER_TOKENS : tokens;
  worker.requests.set(request, {
    request,
    peer,
    ticket: worker.tickets++,
    promptTokens,
    maxTokens: Math.min(spec.maxTokens, rules.longestReply(promptTokens, worker.poolPages * turn.config.pageTokens)),
    ...(error && { pendingRejection: error }),
    outputTokens: 0,
    table: PageTable.EMPTY,
    freedPages: 0,
    logged: false,
  });
  if (turn.config.transfer !== 'pull') worker.preallocation.push(request);
}

function pagesStillNeeded(entry: DecodeRequest, { pageTokens }: EngineConfig): number {
  return pagesFor(entry.promptTokens + entry.maxTokens, pageTokens) - entry.table.length;
}

/** The oldest request gets in if all that it may need fits beside all that the others may, and so does the rules' reserve. */
export function canAdmit(worker: DecodeWorker, config: EngineConfig): boolean {
  if (worker.preallocation.length === 0) return false;
  const oldest = entryOf(worker, worker.preallocation[0]);
  return (
    worker.promisedPages + pagesStillNeeded(oldest, config) <= availablePages(worker.allocator) &&
    rulesOf(config).roomToDecode(oldest.promptTokens, worker.admitted) <= availableTokens(worker, config)
  );
}

/** Decode allocates for the whole prompt. The pages still hold whatever was last written to them. */
export function admit(worker: DecodeWorker, turn: Turn): void {
  const entry = entryOf(worker, worker.preallocation.shift());
  const { request, promptTokens, maxTokens } = entry;
  worker.admitted++;
  worker.promisedPages += pagesStillNeeded(entry, turn.config);
  turn.emit({ kind: 'admitted', request, tokens: promptTokens, maxTokens });
  seekPages(worker.allocator, rulesOf(turn.config).pagesSoughtForPrompt(promptTokens));
  growTable(worker, entry, promptTokens, turn);
  if (entry.offered) pullPages(worker, entry, turn);
  else turn.send(entry.peer, { kind: 'handles', request, pages: entry.table.slice() });
}

/** A batch that decode pulled has arrived. */
export function afterLanding(worker: DecodeWorker, request: number, turn: Turn): void {
  if (turn.wire.has(request)) return;
  const entry = worker.requests.get(request);
  if (entry) {
    returnOffer(entry, turn);
    takeOver(worker, entry, required(entry.handoff, 'handoff'), turn);
  } else {
    endHold(worker, request, turn);
  }
}

export function afterGivingUp(worker: DecodeWorker, request: number, turn: Turn): void {
  const entry = worker.requests.get(request);
  if (entry) {
    turn.send('router', { kind: 'error', request, error: { code: 'transfer-failed' } });
    close(worker, entry, turn, true);
  } else if (!turn.config.defences.strictDrain) {
    endHold(worker, request, turn);
  }
}

/** Takes promised pages until the table holds this many tokens. */
export function growTable(worker: DecodeWorker, entry: DecodeRequest, tokens: number, turn: Turn): void {
  const pages = pagesFor(tokens, turn.config.pageTokens) - entry.table.length;
  if (pages <= 0) return;
  worker.promisedPages -= pages;
  takePages(worker, entry, pages, turn);
  stampAllocated(entry.request, entry.table, pages, turn);
}

/** With no defence, "success" is taken on trust: decode does not count the pages that arrived. */
function takeOver(worker: DecodeWorker, entry: DecodeRequest, handoff: Handoff, turn: Turn): void {
  if (entry.pendingRejection) {
    turn.send('router', { kind: 'error', request: entry.request, error: entry.pendingRejection });
    close(worker, entry, turn);
  } else if (handoff.tokens !== undefined && handoff.tokens !== entry.promptTokens) {
    fail(worker, entry, 'lengthCheck', turn);
  } else if (handoff.checksum !== undefined) {
    entry.handoff = handoff;
    turn.queue({ kind: 'checksum', request: entry.request, table: entry.table });
  } else {
    start(worker, entry, handoff, turn);
  }
}

export function afterChecksum(worker: DecodeWorker, request: number, outcome: Outcome, turn: Turn): void {
  const entry = entryOf(worker, request);
  const handoff = required(entry.handoff, 'handoff');
  if (outcome.checksum === handoff.checksum) start(worker, entry, handoff, turn);
  else fail(worker, entry, 'checksum', turn);
}

function start(worker: DecodeWorker, entry: DecodeRequest, handoff: Handoff, turn: Turn): void {
  entry.handoff = undefined;
  stampReused(entry.request, entry.table, handoff.cachedTokens ?? 0, turn);
  const older = worker.running.findLastIndex((other) => entryOf(worker, other).ticket < entry.ticket);
  worker.running.splice(older + 1, 0, entry.request);
  turn.emit({ kind: 'started', request: entry.request });
  if (turn.config.defences.patientProxy) turn.send('router', { kind: 'first-token', request: entry.request });
  addTokens(worker, entry, 1, handoff, turn);
}

export function addTokens(
  worker: DecodeWorker,
  entry: DecodeRequest,
  tokens: number,
  latest: { carry: Carry; stopped: boolean },
  turn: Turn,
): void {
  entry.outputTokens += tokens;
  entry.carry = latest.carry;
  if (!latest.stopped && entry.outputTokens < entry.maxTokens) return;
  turn.send('router', { kind: 'finished', request: entry.request });
  close(worker, entry, turn);
}

export function fail(worker: DecodeWorker, entry: DecodeRequest, by: Check, turn: Turn): void {
  turn.emit({ kind: 'alarm', request: entry.request, by });
  turn.send('router', { kind: 'error', request: entry.request, error: { code: 'caught', by } });
  close(worker, entry, turn);
}

/** A fault: the prompt's pages go back to the allocator, and stay in the running request's table. */
export function releaseEarly(worker: DecodeWorker, request: number, turn: Turn): void {
  const entry = entryOf(worker, request);
  entry.freedPages = pagesFor(entry.promptTokens, turn.config.pageTokens);
  freePages(worker, request, entry.table.slice(0, entry.freedPages), turn);
}

/** `midTransfer`: it ends before its pages are known to have arrived. */
function close(worker: DecodeWorker, entry: DecodeRequest, turn: Turn, midTransfer = false): void {
  const { request } = entry;
  const admitted = entry.table.length > 0;
  worker.requests.delete(request);
  remove(admitted ? worker.running : worker.preallocation, request);
  if (admitted) {
    worker.admitted--;
    worker.promisedPages -= pagesStillNeeded(entry, turn.config);
  }
  const pages = entry.table.slice(entry.freedPages);
  if (admitted && midTransfer) releaseMidTransfer(worker, entry, pages, turn);
  else freePages(worker, request, pages, turn);
  returnOffer(entry, turn);
  turn.emit({ kind: 'closed', request });
}

/** A copy into these pages may be on its way. Of a push only prefill knows, and of a pull only decode. */
function releaseMidTransfer(worker: DecodeWorker, entry: DecodeRequest, pages: PageRange[], turn: Turn): void {
  const { request, peer, offered } = entry;
  const { deferredRelease, strictDrain } = turn.config.defences;
  if (offered) cancelUnsent(request, turn);
  const holds = deferredRelease && (!offered || strictDrain || isAwaited(turn.wire, request));
  (holds ? holdPages : freePages)(worker, request, pages, turn);
  if (holds && !offered) turn.send(peer, { kind: 'drain', request });
}
