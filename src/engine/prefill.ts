// The prefill worker reads a prompt into pages and pushes them to decode.

import { required } from '../base/required';
import { checkContext, type EngineConfig } from '../protocol/config';
import type { Message, RequestError, RequestSpec } from '../protocol/messages';
import type { Outcome, Span } from '../protocol/operations';
import { fromRanges, type PageTable, pagesFor } from '../protocol/pages';
import { type EndFields, reasonToRetireAfterForward, reasonToRetireAtAdmission } from './admission';
import { availablePages } from './allocator';
import { endHold, freePages, holdPages, type PoolOwner, takePages } from './pool';
import { stampWritten } from './stamping';
import { cancelUnsent, isSending, land, post, type Wire } from './transfer';
import type { Turn } from './turn';
import { limitPrompt } from './validation';

const PLACEHOLDER_TOKENS = 1;

export interface PrefillRequest extends EndFields {
  request: number;
  queue: 'admission' | 'waiting' | 'in-flight';
  /** Prefill's own idea of the length. Decode keeps another. */
  promptTokens: number;
  computedTokens: number;
  table: PageTable;
  /** Decode's pages, once it has named them. */
  handles: PageTable | null;
  stopped: boolean;
  checksum?: number;
}

export interface PrefillWorker extends PoolOwner {
  /** Oldest first. */
  requests: PrefillRequest[];
  wire: Wire;
  /** Requests whose last write decode is waiting to hear about. */
  draining: readonly number[];
}

export function receive(worker: PrefillWorker, message: Message, turn: Turn): void {
  if (message.kind === 'request') {
    accept(worker, message, turn);
    return;
  }
  const entry = find(worker, message.request);
  if (entry && message.kind === 'handles') entry.handles = fromRanges(message.pages);
  if (entry && (message.kind === 'abort' || message.kind === 'drain')) abort(worker, entry, turn);
  if (message.kind === 'drain') {
    worker.draining = [...worker.draining, message.request];
    settleIfDrained(worker, message.request, turn);
  }
}

function accept(worker: PrefillWorker, spec: RequestSpec, turn: Turn): void {
  const { request } = spec;
  const overContext = checkContext(turn.config, spec);
  if (overContext) {
    turn.emit({ kind: 'refused', side: 'prefill', request, error: overContext, pending: false });
    turn.send('router', { kind: 'error', request, error: overContext });
    return;
  }
  const { tokens: promptTokens, error } = limitPrompt('prefill', spec, turn);
  const entry: PrefillRequest = {
    request,
    queue: 'admission',
    promptTokens,
    computedTokens: 0,
    table: [],
    handles: null,
    stopped: false,
    finishedReason: null,
    pendingRejection: null,
  };
  if (error) swapForPlaceholder(entry, error, turn);
  else if (turn.suffers(request, 'prefill-rejects')) swapForPlaceholder(entry, { code: 'prefill-only' }, turn);
  worker.requests.push(entry);
}

/** How every engine rejects: note the error for later, and shrink the prompt so that it costs nothing. */
function swapForPlaceholder(entry: PrefillRequest, error: RequestError, turn: Turn): void {
  entry.pendingRejection = error;
  entry.promptTokens = PLACEHOLDER_TOKENS;
  turn.emit({ kind: 'refused', side: 'prefill', request: entry.request, error, pending: true });
}

function abort(worker: PrefillWorker, entry: PrefillRequest, turn: Turn): void {
  entry.finishedReason = { code: 'cancelled' };
  // The admission queue sweeps out its own finished requests.
  if (entry.queue === 'admission') return;
  worker.wire = cancelUnsent(worker.wire, entry.request);
  close(worker, entry, turn);
}

export function nextToAdmit(worker: PrefillWorker): PrefillRequest | undefined {
  return worker.requests.find((entry) => entry.queue === 'admission');
}

export function admit(worker: PrefillWorker, turn: Turn): void {
  const entry = required(nextToAdmit(worker), 'request to admit');
  const reason = reasonToRetireAtAdmission(turn.config.rejection, entry);
  if (reason) {
    retire(worker, entry, reason, 'admission', turn);
    return;
  }
  entry.queue = 'waiting';
  turn.emit({ kind: 'admitted', side: 'prefill', request: entry.request, tokens: entry.promptTokens });
}

/** A prompt that has begun goes on. Otherwise the oldest with handles starts, once the pool has room for all of it. */
export function nextToRun(worker: PrefillWorker, config: EngineConfig): PrefillRequest | undefined {
  const begun = worker.requests.find((entry) => entry.queue === 'waiting' && entry.computedTokens > 0);
  if (begun) return begun;
  const oldest = worker.requests.find((entry) => entry.queue === 'waiting' && entry.handles);
  const fits = oldest && pagesFor(oldest.promptTokens, config.pageTokens) <= availablePages(worker.allocator);
  return fits ? oldest : undefined;
}

/** Every chunk but the last ends on a page boundary, as only whole pages are sent. */
export function nextChunkTokens(entry: PrefillRequest, { chunkTokens, pageTokens }: EngineConfig): number {
  const wholePages = Math.max(1, Math.floor(chunkTokens / pageTokens));
  return Math.min(wholePages * pageTokens, entry.promptTokens - entry.computedTokens);
}

export function forward(worker: PrefillWorker, turn: Turn): void {
  const entry = required(nextToRun(worker, turn.config), 'request to run');
  const { request, computedTokens: position } = entry;
  if (position === 0) {
    entry.table = takePages(worker, request, pagesFor(entry.promptTokens, turn.config.pageTokens), turn);
  }
  const count = nextChunkTokens(entry, turn.config);
  entry.computedTokens += count;
  // Prefill judges "done" by its own length. For a placeholder, that is one token.
  const last = entry.computedTokens === entry.promptTokens;
  if (last) entry.queue = 'in-flight';
  const span = { request, table: entry.table, position, count };
  stampWritten('prefill', [span], turn);
  turn.queue({ kind: 'forward', side: 'prefill', spans: [span], sample: last });
  turn.emit({ kind: 'prefilled', request, position, count, last });
}

export function afterForward(worker: PrefillWorker, span: Span, outcome: Outcome, turn: Turn): void {
  const entry = required(find(worker, span.request), 'request that ran');
  const reason = reasonToRetireAfterForward(turn.config.rejection, entry);
  if (reason) {
    retire(worker, entry, reason, 'after-forward', turn);
    return;
  }
  entry.stopped = outcome.stopped?.includes(entry.request) ?? false;
  sendChunk(worker, entry, span, turn);
  if (entry.queue === 'in-flight' && turn.config.defences.checksum) {
    turn.queue({ kind: 'checksum', side: 'prefill', request: entry.request, pages: entry.table });
  } else {
    reportIfDelivered(worker, entry, turn);
  }
}

export function afterChecksum(worker: PrefillWorker, request: number, outcome: Outcome, turn: Turn): void {
  const entry = required(find(worker, request), 'request that was summed');
  entry.checksum = outcome.checksum;
  reportIfDelivered(worker, entry, turn);
}

/** Nothing compares the number of pages with the number of handles: the shorter list wins. */
function sendChunk(worker: PrefillWorker, entry: PrefillRequest, span: Span, turn: Turn): void {
  const { pageTokens } = turn.config;
  const handles = required(entry.handles, 'handles');
  const first = span.position / pageTokens;
  const end = Math.min(pagesFor(span.position + span.count, pageTokens), handles.length);
  if (end <= first) return;
  const batch = { request: entry.request, source: entry.table.slice(first, end), target: handles.slice(first, end) };
  post(worker.wire, batch, turn);
}

export function landBatch(worker: PrefillWorker, request: number, turn: Turn): void {
  land(worker.wire, request, turn);
  const entry = find(worker, request);
  if (entry) reportIfDelivered(worker, entry, turn);
  else settleIfDrained(worker, request, turn);
}

function settleIfDrained(worker: PrefillWorker, request: number, turn: Turn): void {
  if (isSending(worker.wire, request)) return;
  endHold(worker, request, turn);
  if (worker.draining.includes(request)) turn.send('decode', { kind: 'drained', request });
  worker.draining = worker.draining.filter((other) => other !== request);
}

function reportIfDelivered(worker: PrefillWorker, entry: PrefillRequest, turn: Turn): void {
  if (entry.queue !== 'in-flight' || isSending(worker.wire, entry.request)) return;
  const { request, stopped, checksum } = entry;
  const tokens = turn.config.defences.lengthCheck ? entry.promptTokens : undefined;
  turn.send('decode', { kind: 'transfer-done', request, stopped, tokens, checksum });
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

function close(worker: PrefillWorker, entry: PrefillRequest, turn: Turn): void {
  worker.requests = worker.requests.filter((other) => other !== entry);
  const defer = turn.config.defences.deferredRelease && isSending(worker.wire, entry.request);
  (defer ? holdPages : freePages)(worker, entry.request, entry.table, turn);
  turn.emit({ kind: 'closed', side: 'prefill', request: entry.request });
}

function find(worker: PrefillWorker, request: number): PrefillRequest | undefined {
  return worker.requests.find((entry) => entry.request === request);
}
