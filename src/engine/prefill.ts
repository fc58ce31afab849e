// The prefill scheduler. It computes a prompt's keys and values, and the first token of the reply.
// A request goes down this file:
//
//   receive       validate the prompt's length, and join the bootstrap queue
//   admit         the policy lets it in; it joins the waiting queue once the connector is ready
//   matchPrefix   take what the prefix cache has, and load what the host tier has
//   forward       compute one chunk, and send its pages
//   handOver      tell decode that the prompt is complete, and release the pages

import { remove } from '../base/collections';
import { required } from '../base/required';
import { hasBug } from '../protocol/bugs';
import { checkContext, chunkPages, type EngineConfig } from '../protocol/config';
import { hostPages, legOf } from '../protocol/fleet';
import type { LastToken, Message, RequestError } from '../protocol/messages';
import { type Outcome, type PageOperation, type Span, spanEnd } from '../protocol/operations';
import { PageTable } from '../protocol/page-table';
import { fromRanges, pagesFor, toRanges } from '../protocol/pages';
import { rulesOf } from '../protocol/rules';
import type { Party, WorkerConfig } from '../protocol/workers';
import { createSenderState, type KvRequest, type Sending, type WorkerContext } from './connector/connector';
import { handoffOf, type Transfer } from './connector/kv-transfer';
import { afterLoad, afterStore, evictToHost, load, lockHits, unlock } from './host-tier';
import { limitPrompt, PLACEHOLDER_TOKENS, reject } from './lengths';
import { stampWritten } from './marks';
import {
  availableTokens,
  createPool,
  endHold,
  evictIfShort,
  freePages,
  mergeIfShort,
  type PagePool,
  takePages,
} from './page-pool';
import type { RequestStatus } from './policy';
import { changeRefCount, erase, insert, joinAsNode, lookUp, splitNodeAfter } from './prefix-cache';

export interface PrefillWorker extends WorkerConfig, Sending {
  readonly role: 'prefill';
  pool: Omit<PagePool, 'gpuQueue'>;
  requests: Map<number, PrefillRequest>;
  /** The admission queue, under SGLang's name for it. First in, first out. */
  bootstrapQueue: number[];
  /** Admitted, and ready to compute. The first runs to its end before the next begins. */
  waitingQueue: number[];
}

export interface PrefillRequest extends KvRequest {
  /** In `handshake` it is admitted, and waits for the connector. In `inflight` it is computed, and its pages are landing. */
  stage: 'bootstrap' | 'handshake' | 'waiting' | 'inflight';
  /** The two ways to be over. policy.ts explains them. */
  finishedReason: RequestError | null;
  pendingRejection: RequestError | null;
  /** Prefill's own idea of the length. Decode keeps another. */
  promptTokens: number;
  /** The cache key of each whole page. None where there is no cache. */
  keys: readonly number[];
  hostKeys?: readonly number[];
  /** The copy to or from the host tier that it is waiting for. Before a store has landed, its hits there are not yet loaded. */
  awaits?: { readonly leg: 'store'; readonly hostHits: readonly number[] } | { readonly leg: 'load' };
  /** How many tokens the cache had, once it has been asked. They count as computed. */
  cachedTokens?: number;
  computedTokens: number;
  sentTokens: number;
  /** The reply's first token, which goes to decode with the report of success. */
  first?: { readonly lastToken: LastToken; readonly stopped: boolean };
  checksum?: number;
}

export function createPrefill(config: WorkerConfig): PrefillWorker {
  return {
    ...config,
    role: 'prefill',
    pool: createPool(config.poolId, config.poolPages),
    connectorState: createSenderState(),
    requests: new Map(),
    bootstrapQueue: [],
    waitingQueue: [],
  };
}

export function receive(worker: PrefillWorker, from: Party, message: Message, context: WorkerContext): void {
  if (message.kind === 'request') {
    addRequest(worker, message, context);
    return;
  }
  const entry = worker.requests.get(message.request);
  if (entry && (message.kind === 'abort' || message.kind === 'drain')) {
    entry.finishedReason = { code: 'cancelled' };
    // The bootstrap queue sweeps out its own finished requests.
    if (entry.stage !== 'bootstrap') abort(worker, entry, entry.finishedReason, context);
  }
  context.connector.sender.receive(worker, from, message, context);
  if (entry) queueIfReady(worker, entry, context);
}

function addRequest(worker: PrefillWorker, spec: Extract<Message, { kind: 'request' }>, context: WorkerContext): void {
  const { request, peer, keys = [], hostKeys } = spec;
  const overContext = checkContext(context.config, spec);
  if (overContext) {
    reject(request, overContext, context);
    return;
  }
  const { tokens: promptTokens, error } = limitPrompt(worker, spec, context);
  const entry: PrefillRequest = {
    request,
    peer,
    stage: 'bootstrap',
    finishedReason: null,
    pendingRejection: null,
    promptTokens,
    keys,
    hostKeys,
    computedTokens: 0,
    sentTokens: 0,
    table: PageTable.EMPTY,
  };
  if (error) swapForPlaceholder(entry, error, context);
  else if (context.hasFault(request, 'prefill-rejects')) swapForPlaceholder(entry, { code: 'prefill-only' }, context);
  worker.requests.set(request, entry);
  worker.bootstrapQueue.push(request);
}

/** SGLang's `set_finish_with_abort`, in the fixed engine too: note the error for later, and shrink the prompt so that it costs nothing. */
function swapForPlaceholder(entry: PrefillRequest, error: RequestError, context: WorkerContext): void {
  entry.pendingRejection = error;
  entry.promptTokens = PLACEHOLDER_TOKENS;
  entry.keys = [];
  context.emit({ kind: 'refused', request: entry.request, error, pending: true });
}

export function admit(worker: PrefillWorker, context: WorkerContext): void {
  const entry = entryOf(worker, worker.bootstrapQueue.shift());
  // The incident turns on this answer: see `faultyCheck` and `fixedCheck` in policy.ts.
  if (!context.policy.shouldAdmit(requestStatus(entry))) {
    turnAway(worker, entry, 'admission', context);
    return;
  }
  entry.stage = 'handshake';
  context.emit({ kind: 'admitted', request: entry.request, tokens: entry.promptTokens });
  queueIfReady(worker, entry, context);
}

function queueIfReady(worker: PrefillWorker, entry: PrefillRequest, { connector }: WorkerContext): void {
  const { request, stage } = entry;
  if (stage !== 'handshake' || !worker.requests.has(request) || !connector.sender.isReady(worker, request)) return;
  entry.stage = 'waiting';
  worker.waitingQueue.push(request);
}

/** A prompt that has begun goes on. The next starts once the pool has room for all of it. */
export function nextToRun(worker: PrefillWorker, config: EngineConfig): PrefillRequest | undefined {
  if (worker.waitingQueue.length === 0) return undefined;
  const entry = entryOf(worker, worker.waitingQueue[0]);
  if (entry.awaits) return undefined;
  if (entry.computedTokens > 0 || entry.cachedTokens !== undefined) return entry;
  return tokensToBegin(worker, entry, config) <= availableTokens(worker.pool, config) ? entry : undefined;
}

/** Hits that another request is using already take no more room. */
export function tokensToBegin(worker: PrefillWorker, entry: PrefillRequest, config: EngineConfig): number {
  const inUse = cacheHits(worker, entry, config).filter((page) => !worker.pool.cache.evictable.has(page));
  return rulesOf(config).roomToPrefill(entry.promptTokens) - inUse.length * config.pageTokens;
}

function cacheHits({ pool }: PrefillWorker, entry: PrefillRequest, config: EngineConfig): number[] {
  return lookUp(pool.cache, entry.keys, reusablePages(entry, config));
}

/** The last token is always computed, as the reply's first comes from it. */
function reusablePages({ promptTokens }: PrefillRequest, { pageTokens }: EngineConfig): number {
  return Math.floor((promptTokens - 1) / pageTokens);
}

/** Whether `matchPrefix` is a step of its own, before the first chunk. */
export function needsScheduling({ cachedTokens }: PrefillRequest, config: EngineConfig): boolean {
  return cachedTokens === undefined && (config.prefixCache === true || hasBug(config, 'chunk-sent-early'));
}

/** The hits become the front of its table. With a host tier, it then makes room for the whole prompt, as that may take a store. */
export function matchPrefix(worker: PrefillWorker, context: WorkerContext): void {
  const { config } = context;
  const entry = required(nextToRun(worker, config), 'request to schedule');
  const { request, promptTokens, keys, hostKeys = keys } = entry;
  const hits = cacheHits(worker, entry, config);
  const [pages, cachedTokens] = [toRanges(hits), hits.length * config.pageTokens];
  for (const page of hits) changeRefCount(worker.pool.cache, page, 1);
  if (rulesOf(config).radixCache && hits.length > 0) splitNodeAfter(worker.pool.cache, hits.at(-1) as number);
  Object.assign(entry, { table: entry.table.concat(pages), cachedTokens, computedTokens: cachedTokens });
  if (config.prefixCache) context.emit({ kind: 'reused', request, pages });
  const hostHits = lockHits(context.host, hostKeys.slice(hits.length), reusablePages(entry, config) - hits.length);
  const wanted = rulesOf(config).pagesEvictedFor(promptTokens - cachedTokens);
  if (hostPages(config) > 0 && evictToHost(worker, request, wanted, context)) entry.awaits = { leg: 'store', hostHits };
  else loadHits(worker, entry, hostHits, context);
}

function loadHits(worker: PrefillWorker, entry: PrefillRequest, hits: readonly number[], context: WorkerContext): void {
  if (hits.length === 0) {
    begin(worker, entry, context);
    return;
  }
  const first = entry.table.length;
  growTable(worker, entry, (first + hits.length) * context.config.pageTokens, context);
  load(worker, entry.request, hits, entry.table.slice(first), context);
  if (hasBug(context.config, 'load-not-awaited')) acceptLoad(worker, entry, context);
  else entry.awaits = { leg: 'load' };
}

/** Where a load has failed, its pages are computed like any others. */
export function afterHostCopy(worker: PrefillWorker, copy: Transfer, hasLanded: boolean, context: WorkerContext): void {
  const { request } = copy;
  const entry = worker.requests.get(request);
  if (legOf(copy) === 'store') afterStore(worker, copy, hasLanded, context);
  else afterLoad(copy, context);
  if (!entry?.awaits) {
    // The request has ended, and `abort` left these pages for the load to finish with.
    if (legOf(copy) === 'load' && !hasBug(context.config, 'load-not-awaited'))
      freePages(worker.pool, request, copy.target.slice(), context);
    return;
  }
  const { awaits } = entry;
  entry.awaits = undefined;
  if (awaits.leg === 'store') loadHits(worker, entry, awaits.hostHits, context);
  else if (hasLanded || hasBug(context.config, 'load-error-ignored')) acceptLoad(worker, entry, context);
  else begin(worker, entry, context);
}

/** The pages at the end of its table now count as hits, whatever they hold. */
function acceptLoad(worker: PrefillWorker, entry: PrefillRequest, context: WorkerContext): void {
  const { request, table, computedTokens: from } = entry;
  const cachedTokens = table.length * context.config.pageTokens;
  Object.assign(entry, { cachedTokens, computedTokens: cachedTokens });
  context.emit({ kind: 'loaded', request, pages: table.slice(from / context.config.pageTokens) });
  cachePages(worker, entry, from, cachedTokens, context);
  begin(worker, entry, context);
}

/** It has all its hits, and its first chunk is next. */
function begin(worker: PrefillWorker, entry: PrefillRequest, context: WorkerContext): void {
  const { request, table, promptTokens, computedTokens } = entry;
  if (context.config.prefixCache && context.hasFault(request, 'register-early')) {
    growTable(worker, entry, promptTokens, context);
    cachePages(worker, entry, computedTokens, promptTokens, context);
  }
  if (computedTokens > 0 && context.config.defences.canary !== 'off') {
    const spans = [{ request, table, position: computedTokens, count: 0 }];
    context.enqueue({ kind: 'verify', spans, marks: ['canary'], when: 'before-writes' });
  } else {
    sendComputed(worker, entry, context);
  }
}

/** The next chunk's forward pass is launched now. The bug sends that chunk too, and waits only for the last. */
function sendComputed(worker: PrefillWorker, entry: PrefillRequest, context: WorkerContext): void {
  const { config } = context;
  const launched = entry.computedTokens + nextChunkTokens(entry, config);
  const isEarly = hasBug(config, 'chunk-sent-early') && launched < entry.promptTokens;
  if (isEarly) growForChunk(worker, entry, launched, context);
  const [from, to] = [entry.sentTokens, isEarly ? launched : entry.computedTokens];
  entry.sentTokens = to;
  context.connector.sender.send?.(worker, entry, from, to, context);
}

/** A canary holds its slot's tokens, so unlike a key or a tag it can tell whether a hit is what it claims to be. */
function afterVerifyingHit(worker: PrefillWorker, { request }: Span, outcome: Outcome, context: WorkerContext): void {
  const entry = entryOf(worker, request);
  const failed = outcome.failed?.length;
  if (failed) context.emit({ kind: 'alarm', request, by: 'canary' });
  if (failed && context.config.defences.canary === 'raise')
    abort(worker, entry, { code: 'caught', by: 'canary' }, context);
  else sendComputed(worker, entry, context);
}

/** Under the simple rules, chunks end at the same positions after a hit as without one. */
export function nextChunkTokens({ promptTokens, computedTokens }: PrefillRequest, config: EngineConfig): number {
  const chunkTokens = chunkPages(config) * config.pageTokens;
  const spentTokens = rulesOf(config).radixCache ? 0 : computedTokens % chunkTokens;
  return Math.min(chunkTokens - spentTokens, promptTokens - computedTokens);
}

export function forward(worker: PrefillWorker, context: WorkerContext): void {
  const { config } = context;
  const entry = required(nextToRun(worker, config), 'request to run');
  const { request, computedTokens: position } = entry;
  const count = nextChunkTokens(entry, config);
  growForChunk(worker, entry, position + count, context);
  entry.computedTokens += count;
  // Prefill judges "done" by its own length. For a placeholder, that is one token.
  const last = entry.computedTokens === entry.promptTokens;
  if (last) {
    entry.stage = 'inflight';
    worker.waitingQueue.shift();
  }
  const swapped = entry.pendingRejection && { placeholder: true as const };
  const spans = [{ request, table: entry.table, position, count, ...swapped }];
  stampWritten(spans, context);
  context.enqueue({ kind: 'forward', spans, sample: last });
  context.emit({ kind: 'prefilled', request, position, count, last, ...swapped });
}

function afterForward(worker: PrefillWorker, span: Span, outcome: Outcome, context: WorkerContext): void {
  const entry = entryOf(worker, span.request);
  if (!context.policy.shouldSend(requestStatus(entry))) {
    turnAway(worker, entry, 'after-forward', context);
    return;
  }
  entry.first = outcome.sampled?.[0];
  cachePages(worker, entry, span.position, spanEnd(span), context);
  sendComputed(worker, entry, context);
  if (entry.stage === 'inflight' && context.config.defences.checksum)
    context.enqueue({ kind: 'checksum', request: entry.request, table: entry.table });
  else handOverIfDone(worker, entry, context);
}

/** The answer to a page operation that this worker asked for. */
export function afterOperation(
  worker: PrefillWorker,
  work: PageOperation,
  outcome: Outcome,
  context: WorkerContext,
): void {
  if (work.kind === 'forward') afterForward(worker, required(work.spans[0], 'chunk'), outcome, context);
  if (work.kind === 'verify') afterVerifyingHit(worker, required(work.spans[0], 'hit'), outcome, context);
  if (work.kind !== 'checksum') return;
  const entry = entryOf(worker, work.request);
  entry.checksum = outcome.checksum;
  handOverIfDone(worker, entry, context);
}

export function afterLanding(worker: PrefillWorker, request: number, context: WorkerContext): void {
  const entry = worker.requests.get(request);
  if (entry) handOverIfDone(worker, entry, context);
  else context.connector.sender.afterLateCopy?.(worker, request, context);
}

export function afterFailedSend(worker: PrefillWorker, request: number, context: WorkerContext): void {
  const entry = worker.requests.get(request);
  if (entry) abort(worker, entry, { code: 'transfer-failed' }, context);
  context.connector.sender.afterLateCopy?.(worker, request, context);
}

/** Prefill's hold is on the pages that a copy reads from. Its timer does not know whether the copy is done. */
export function afterHoldTimer(worker: PrefillWorker, request: number, context: WorkerContext): void {
  endHold(worker.pool, request, context);
}

function handOverIfDone(worker: PrefillWorker, entry: PrefillRequest, context: WorkerContext): void {
  const { request, first, promptTokens, checksum } = entry;
  if (!first) return;
  if (handoffOf(context.kvTransfers, request)) {
    if (hasBug(context.config, 'source-freed-early')) freeSource(worker, entry, context);
    return;
  }
  const cachedTokens = context.config.defences.pageTags === 'on-write' ? entry.cachedTokens : undefined;
  const handoff = { carry: first.lastToken, stopped: first.stopped, tokens: promptTokens, checksum, cachedTokens };
  context.connector.sender.finish(worker, entry, handoff, context);
  release(worker, entry, context);
}

/** The bug: the prompt is computed, so its pages are freed, though the copy has yet to read them. */
function freeSource({ pool }: PrefillWorker, entry: PrefillRequest, context: WorkerContext): void {
  freePages(pool, entry.request, entry.table.slice(), context);
  entry.table = PageTable.EMPTY;
}

/** The policy said no. The request ends with its own error, if it has one. */
function turnAway(
  worker: PrefillWorker,
  entry: PrefillRequest,
  at: 'admission' | 'after-forward',
  context: WorkerContext,
): void {
  const error = entry.finishedReason ?? entry.pendingRejection ?? { code: 'declined' };
  if (error.code !== 'cancelled') context.emit({ kind: 'retired', request: entry.request, at });
  abort(worker, entry, error, context);
}

function abort(worker: PrefillWorker, entry: PrefillRequest, error: RequestError, context: WorkerContext): void {
  // The router has already answered a request that it cancelled.
  if (error.code !== 'cancelled') context.send('router', { kind: 'error', request: entry.request, error });
  remove(worker.waitingQueue, entry.request);
  if (entry.awaits?.leg === 'store') unlock(context.host, entry.awaits.hostHits);
  // A load cannot be recalled, so its pages are freed only once it has landed.
  if (entry.awaits?.leg === 'load')
    entry.table = PageTable.of(entry.table.slice(0, entry.computedTokens / context.config.pageTokens));
  if (context.config.defences.cacheRollback) eraseUnwritten(worker, entry, context);
  release(worker, entry, context);
}

function release(worker: PrefillWorker, entry: PrefillRequest, context: WorkerContext): void {
  worker.requests.delete(entry.request);
  context.connector.sender.release(worker, entry, context);
  context.emit({ kind: 'closed', request: entry.request });
}

function growForChunk(worker: PrefillWorker, entry: PrefillRequest, chunkEnd: number, context: WorkerContext): void {
  growTable(worker, entry, rulesOf(context.config).allocatesByChunk ? chunkEnd : entry.promptTokens, context);
}

/** Takes pages until the table holds this many tokens. */
function growTable({ pool }: PrefillWorker, entry: PrefillRequest, tokens: number, context: WorkerContext): void {
  const { config } = context;
  const lacking = tokens - entry.table.length * config.pageTokens;
  if (lacking <= 0) return;
  const rules = rulesOf(config);
  evictIfShort(pool, entry.request, rules.pagesEvictedFor(lacking), context);
  mergeIfShort(pool.allocator, rules.pagesSoughtForPrompt(lacking));
  takePages(pool, entry, pagesFor(lacking, config.pageTokens), context);
}

/** Puts the whole pages between two positions of the prompt in the cache, whether or not they have been written. */
function cachePages(
  { pool }: PrefillWorker,
  entry: PrefillRequest,
  from: number,
  to: number,
  context: WorkerContext,
): void {
  const { request, keys, hostKeys, table } = entry;
  const first = from / context.config.pageTokens;
  const whole = keys.slice(first, Math.floor(to / context.config.pageTokens));
  const pages = whole.flatMap((key, index) => {
    const page = table.at(first + index);
    return insert(pool.cache, key, page, hostKeys?.[first + index]) ? [page] : [];
  });
  if (rulesOf(context.config).radixCache) {
    joinAsNode(pool.cache, pages);
    // The last page is computed even where the cache has it. Inserting it again is then a match.
    const last = lookUp(pool.cache, whole, whole.length).at(-1);
    if (last !== undefined) splitNodeAfter(pool.cache, last);
  }
  if (pages.length > 0) context.emit({ kind: 'cached', request, pages: toRanges(pages) });
}

/** The defence against caching pages too soon. */
function eraseUnwritten({ pool: { cache } }: PrefillWorker, entry: PrefillRequest, context: WorkerContext): void {
  const unwritten = fromRanges(entry.table.slice(Math.floor(entry.computedTokens / context.config.pageTokens)));
  const pages = unwritten.filter((page) => cache.entries.has(page));
  for (const page of pages) erase(cache, page);
  if (pages.length > 0) context.emit({ kind: 'evicted', request: entry.request, pages: toRanges(pages) });
}

function requestStatus({ finishedReason, pendingRejection, promptTokens }: PrefillRequest): RequestStatus {
  return {
    finishedReason: finishedReason?.code ?? null,
    pendingRejection: pendingRejection?.code ?? null,
    promptTokens,
  };
}

function entryOf(worker: PrefillWorker, request: number | undefined): PrefillRequest {
  return required(worker.requests.get(required(request, 'queued request')), 'request on prefill');
}
