// The prefill worker reads a prompt into pages and pushes them to decode.

import { remove } from '../base/collections';
import { required } from '../base/required';
import type { EngineConfig } from '../protocol/config';
import { checkContext } from '../protocol/config';
import type { Carry, Message, RequestError, RequestSpec } from '../protocol/messages';
import type { Outcome, Span } from '../protocol/operations';
import { spanEnd } from '../protocol/operations';
import { PageTable } from '../protocol/page-table';
import { pagesFor } from '../protocol/pages';
import { rulesOf } from '../protocol/rules';
import type { Party, WorkerConfig, WorkerId } from '../protocol/workers';
import type { EndFields } from './admission';
import { reasonToRetireAfterForward, reasonToRetireAtAdmission } from './admission';
import { seekPages } from './allocator';
import type { PoolOwner } from './pool';
import { availableTokens, createPool, endHold, freePages, holdPages, takePages } from './pool';
import { stampWritten } from './stamping';
import { cancelUnsent, post } from './transfer';
import type { Turn } from './turn';
import { limitPrompt, PLACEHOLDER_TOKENS, refuse } from './validation';

export interface PrefillRequest extends EndFields {
  request: number;
  /** The decode worker that has the request's other half. */
  peer: WorkerId;
  stage: 'admission' | 'waiting' | 'in-flight';
  /** Prefill's own idea of the length. Decode keeps another. */
  promptTokens: number;
  computedTokens: number;
  table: PageTable;
  /** Decode's pages, once it has named them. */
  handles: PageTable | null;
  /** The first token, which goes to decode with the report of success. */
  first?: { carry: Carry; stopped: boolean };
  checksum?: number;
}

export interface PrefillWorker extends PoolOwner {
  requests: Map<number, PrefillRequest>;
  /** The admission queue, first in, first out. */
  admission: number[];
  /** Admitted, and with handles to write to. The first runs to its end before the next begins. */
  ready: number[];
  /** Requests whose last write a decode worker is waiting to hear about. */
  draining: Map<number, Party>;
}

export function createPrefill(config: WorkerConfig): PrefillWorker {
  return { ...createPool(config), requests: new Map(), admission: [], ready: [], draining: new Map() };
}

export function receive(worker: PrefillWorker, from: Party, message: Message, turn: Turn): void {
  if (message.kind === 'request') {
    accept(worker, message, message.peer, turn);
    return;
  }
  const entry = worker.requests.get(message.request);
  if (entry && message.kind === 'handles') {
    entry.handles = PageTable.of(message.pages);
    queueIfReady(worker, entry);
  }
  if (entry && (message.kind === 'abort' || message.kind === 'drain')) abort(worker, entry, turn);
  if (message.kind === 'drain') {
    worker.draining.set(message.request, from);
    settleIfDrained(worker, message.request, turn);
  }
}

function accept(worker: PrefillWorker, spec: RequestSpec, peer: WorkerId, turn: Turn): void {
  const { request } = spec;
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
  turn.emit({ kind: 'refused', request: entry.request, error, pending: true });
}

function abort(worker: PrefillWorker, entry: PrefillRequest, turn: Turn): void {
  entry.finishedReason = { code: 'cancelled' };
  // The admission queue sweeps out its own finished requests.
  if (entry.stage === 'admission') return;
  remove(worker.ready, entry.request);
  cancelUnsent(entry.request, turn);
  close(worker, entry, turn);
}

export function admit(worker: PrefillWorker, turn: Turn): void {
  const entry = entryOf(worker, worker.admission.shift());
  const reason = reasonToRetireAtAdmission(turn.config.rejection, entry);
  if (reason) {
    retire(worker, entry, reason, 'admission', turn);
    return;
  }
  entry.stage = 'waiting';
  turn.emit({ kind: 'admitted', request: entry.request, tokens: entry.promptTokens });
  queueIfReady(worker, entry);
}

function queueIfReady(worker: PrefillWorker, entry: PrefillRequest): void {
  if (entry.stage === 'waiting' && entry.handles) worker.ready.push(entry.request);
}

/** A prompt that has begun goes on. The next starts once the pool has room for all of it. */
export function nextToRun(worker: PrefillWorker, config: EngineConfig): PrefillRequest | undefined {
  if (worker.ready.length === 0) return undefined;
  const entry = entryOf(worker, worker.ready[0]);
  const hasRoom = rulesOf(config).roomToPrefill(entry.promptTokens) <= availableTokens(worker, config);
  return entry.computedTokens > 0 || hasRoom ? entry : undefined;
}

/** Every chunk but the last ends on a page boundary, as only whole pages are sent. */
function chunkPages({ chunkTokens, pageTokens }: EngineConfig): number {
  return Math.max(1, Math.floor(chunkTokens / pageTokens));
}

export function nextChunkTokens(entry: PrefillRequest, config: EngineConfig): number {
  return Math.min(chunkPages(config) * config.pageTokens, entry.promptTokens - entry.computedTokens);
}

export function forward(worker: PrefillWorker, turn: Turn): void {
  const entry = required(nextToRun(worker, turn.config), 'request to run');
  const { request, computedTokens: position } = entry;
  const count = nextChunkTokens(entry, turn.config);
  takePagesFor(worker, entry, count, turn);
  entry.computedTokens += count;
  // Prefill judges "done" by its own length. For a placeholder, that is one token.
  const last = entry.computedTokens === entry.promptTokens;
  if (last) {
    entry.stage = 'in-flight';
    worker.ready.shift();
  }
  const swapped = entry.pendingRejection && { placeholder: true as const };
  const spans = [{ request, table: entry.table, position, count, ...swapped }];
  stampWritten(spans, turn);
  turn.queue({ kind: 'forward', spans, sample: last });
  turn.emit({ kind: 'prefilled', request, position, count, last, ...swapped });
}

function takePagesFor(worker: PrefillWorker, entry: PrefillRequest, chunkTokens: number, turn: Turn): void {
  const rules = rulesOf(turn.config);
  if (!rules.allocatesByChunk && entry.computedTokens > 0) return;
  const tokens = rules.allocatesByChunk ? chunkTokens : entry.promptTokens;
  seekPages(worker.allocator, rules.pagesSoughtForPrompt(tokens));
  takePages(worker, entry, pagesFor(tokens, turn.config.pageTokens), turn);
}

export function afterForward(worker: PrefillWorker, span: Span, outcome: Outcome, turn: Turn): void {
  const entry = entryOf(worker, span.request);
  const reason = reasonToRetireAfterForward(turn.config.rejection, entry);
  if (reason) {
    retire(worker, entry, reason, 'after-forward', turn);
    return;
  }
  entry.first = outcome.sampled?.[0];
  sendChunk(worker, entry, span, turn);
  if (entry.stage === 'in-flight' && turn.config.defences.checksum) {
    turn.queue({ kind: 'checksum', request: entry.request, table: entry.table });
  } else {
    reportIfDelivered(worker, entry, turn);
  }
}

export function afterChecksum(worker: PrefillWorker, request: number, outcome: Outcome, turn: Turn): void {
  const entry = entryOf(worker, request);
  entry.checksum = outcome.checksum;
  reportIfDelivered(worker, entry, turn);
}

/** Nothing compares the number of pages with the number of handles: the shorter list wins. */
function sendChunk({ id }: PrefillWorker, entry: PrefillRequest, span: Span, turn: Turn): void {
  const { pageTokens } = turn.config;
  const target = required(entry.handles, 'handles');
  const first = span.position / pageTokens;
  const end = Math.min(pagesFor(spanEnd(span), pageTokens), target.length);
  if (end <= first) return;
  const path = {
    postedBy: id,
    from: id,
    to: entry.peer,
    source: entry.table,
    target,
    chunkPages: chunkPages(turn.config),
  };
  post(entry.request, path, first, end, turn);
}

export function afterLanding(worker: PrefillWorker, request: number, turn: Turn): void {
  const entry = worker.requests.get(request);
  if (entry) reportIfDelivered(worker, entry, turn);
  else settleIfDrained(worker, request, turn);
}

function settleIfDrained(worker: PrefillWorker, request: number, turn: Turn): void {
  if (turn.wire.has(request)) return;
  endHold(worker, request, turn);
  const asker = worker.draining.get(request);
  if (asker) turn.send(asker, { kind: 'drained', request });
  worker.draining.delete(request);
}

function reportIfDelivered(worker: PrefillWorker, entry: PrefillRequest, turn: Turn): void {
  const { request, first, checksum } = entry;
  if (!first || turn.wire.has(request)) return;
  const tokens = turn.config.defences.lengthCheck ? entry.promptTokens : undefined;
  turn.send(entry.peer, { kind: 'transfer-done', request, ...first, tokens, checksum });
  close(worker, entry, turn);
}

function retire(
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

function close(worker: PrefillWorker, { request, table }: PrefillRequest, turn: Turn): void {
  worker.requests.delete(request);
  const defer = turn.config.defences.deferredRelease && turn.wire.has(request);
  (defer ? holdPages : freePages)(worker, request, table.slice(), turn);
  turn.emit({ kind: 'closed', request });
}

function entryOf(worker: PrefillWorker, request: number | undefined): PrefillRequest {
  return required(worker.requests.get(required(request, 'queued request')), 'request on prefill');
}
