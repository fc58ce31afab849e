// The decode worker reserves pages for a prompt and waits for prefill to fill them. decode-step.ts writes the reply.

import { remove } from '../base/collections';
import { required } from '../base/required';
import type { EngineConfig } from '../protocol/config';
import { checkContext } from '../protocol/config';
import type { Carry, Check, Message, RequestError, RequestSpec } from '../protocol/messages';
import type { Outcome } from '../protocol/operations';
import { PageTable } from '../protocol/page-table';
import { pagesFor } from '../protocol/pages';
import { rulesOf } from '../protocol/rules';
import type { WorkerConfig, WorkerId } from '../protocol/workers';
import { availablePages, seekPages } from './allocator';
import type { PoolOwner } from './pool';
import { availableTokens, createPool, endHold, freePages, holdPages, takePages } from './pool';
import { stampAllocated } from './stamping';
import type { Turn } from './turn';
import { limitPrompt, PLACEHOLDER_TOKENS, refuse } from './validation';

export interface DecodeRequest {
  request: number;
  /** The prefill worker that has the request's other half. */
  peer: WorkerId;
  /** Its place in the order of arrival, which is its place in a batch. */
  ticket: number;
  /** Decode's own idea of the length. It never learns prefill's. */
  promptTokens: number;
  maxTokens: number;
  /** It was rejected, and waits as a placeholder. Decode ends it before any token is written, so this one is harmless. */
  pendingRejection?: RequestError;
  /** Zero until prefill reports success, which brings the first token. */
  outputTokens: number;
  /** The latest token, which the next step writes. */
  carry?: Carry;
  table: PageTable;
  /** How many pages at the front of the table a fault has already freed. */
  freedPages: number;
  /** A canary that only logs does so once. */
  logged: boolean;
  /** Prefill's report, kept while decode works out its own checksum. */
  report?: TransferReport;
}

type TransferReport = Extract<Message, { kind: 'transfer-done' }>;

export interface DecodeWorker extends PoolOwner {
  requests: Map<number, DecodeRequest>;
  /** The admission queue, first in, first out. */
  preallocation: number[];
  /** The batch, oldest first. A request in neither list is waiting for its transfer. */
  running: number[];
  /** Pages that admitted requests may yet take for their replies. */
  promisedPages: number;
  tickets: number;
}

export function createDecode(config: WorkerConfig): DecodeWorker {
  return { ...createPool(config), requests: new Map(), preallocation: [], running: [], promisedPages: 0, tickets: 0 };
}

export function receive(worker: DecodeWorker, message: Message, turn: Turn): void {
  if (message.kind === 'request') {
    accept(worker, message, message.peer, turn);
    return;
  }
  if (message.kind === 'drained') endHold(worker, message.request, turn);
  const entry = worker.requests.get(message.request);
  if (entry && message.kind === 'transfer-done') takeOver(worker, entry, message, turn);
  if (entry && message.kind === 'abort') close(worker, entry, turn, !isRunning(entry));
}

function accept(worker: DecodeWorker, spec: RequestSpec, peer: WorkerId, turn: Turn): void {
  const { request } = spec;
  const overContext = checkContext(turn.config, spec);
  const { tokens, error } = overContext ? { tokens: 0, error: overContext } : limitPrompt(worker, spec, turn);
  const rules = rulesOf(turn.config);
  if (error && (overContext || !rules.decodeUsesPlaceholder || turn.config.rejection === 'at-admission')) {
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
  worker.preallocation.push(request);
}

function pagesStillNeeded(entry: DecodeRequest, { pageTokens }: EngineConfig): number {
  return pagesFor(entry.promptTokens + entry.maxTokens, pageTokens) - entry.table.length;
}

/** The oldest request gets in if all that it may need fits beside all that the others may, and so does the rules' reserve. */
export function canAdmit(worker: DecodeWorker, config: EngineConfig): boolean {
  if (worker.preallocation.length === 0) return false;
  const oldest = entryOf(worker, worker.preallocation[0]);
  const admitted = worker.requests.size - worker.preallocation.length;
  return (
    worker.promisedPages + pagesStillNeeded(oldest, config) <= availablePages(worker.allocator) &&
    rulesOf(config).roomToDecode(oldest.promptTokens, admitted) <= availableTokens(worker, config)
  );
}

/** Decode allocates first, for the whole prompt. The pages still hold whatever was last written to them. */
export function admit(worker: DecodeWorker, turn: Turn): void {
  const entry = entryOf(worker, worker.preallocation.shift());
  const { request, promptTokens, maxTokens } = entry;
  worker.promisedPages += pagesStillNeeded(entry, turn.config);
  turn.emit({ kind: 'admitted', request, tokens: promptTokens, maxTokens });
  seekPages(worker.allocator, rulesOf(turn.config).pagesSoughtForPrompt(promptTokens));
  growTable(worker, entry, promptTokens, turn);
  turn.send(entry.peer, { kind: 'handles', request, pages: entry.table.slice() });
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
function takeOver(worker: DecodeWorker, entry: DecodeRequest, report: TransferReport, turn: Turn): void {
  if (entry.pendingRejection) {
    turn.send('router', { kind: 'error', request: entry.request, error: entry.pendingRejection });
    close(worker, entry, turn);
  } else if (report.tokens !== undefined && report.tokens !== entry.promptTokens) {
    fail(worker, entry, 'lengthCheck', turn);
  } else if (report.checksum !== undefined) {
    entry.report = report;
    turn.queue({ kind: 'checksum', request: entry.request, table: entry.table });
  } else {
    start(worker, entry, report, turn);
  }
}

export function afterChecksum(worker: DecodeWorker, request: number, outcome: Outcome, turn: Turn): void {
  const entry = entryOf(worker, request);
  const report = required(entry.report, 'report of the transfer');
  entry.report = undefined;
  if (outcome.checksum === report.checksum) start(worker, entry, report, turn);
  else fail(worker, entry, 'checksum', turn);
}

function start(worker: DecodeWorker, entry: DecodeRequest, report: TransferReport, turn: Turn): void {
  const older = worker.running.findLastIndex((other) => entryOf(worker, other).ticket < entry.ticket);
  worker.running.splice(older + 1, 0, entry.request);
  turn.emit({ kind: 'started', request: entry.request });
  if (turn.config.defences.patientProxy) turn.send('router', { kind: 'first-token', request: entry.request });
  addTokens(worker, entry, 1, report, turn);
}

export function isRunning(entry: DecodeRequest | undefined): boolean {
  return entry !== undefined && entry.outputTokens > 0;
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

/** `midTransfer`: prefill has the handles, or soon will, and has not said that it is done with them. */
function close(worker: DecodeWorker, entry: DecodeRequest, turn: Turn, midTransfer = false): void {
  const { request } = entry;
  const admitted = entry.table.length > 0;
  worker.requests.delete(request);
  remove(admitted ? worker.running : worker.preallocation, request);
  if (admitted) worker.promisedPages -= pagesStillNeeded(entry, turn.config);
  const pages = entry.table.slice(entry.freedPages);
  if (admitted && midTransfer && turn.config.defences.deferredRelease) {
    holdPages(worker, request, pages, turn);
    turn.send(entry.peer, { kind: 'drain', request });
  } else {
    freePages(worker, request, pages, turn);
  }
  turn.emit({ kind: 'closed', request });
}

export function entryOf(worker: DecodeWorker, request: number | undefined): DecodeRequest {
  return required(worker.requests.get(required(request, 'queued request')), 'request on decode');
}
