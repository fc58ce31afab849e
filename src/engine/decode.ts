// The decode scheduler. It reserves pages for a prompt, waits for them to be filled, and writes the reply.
// A request goes down this file:
//
//   receive    validate the prompt's length, and join the prealloc queue once the connector is ready
//   admit      reserve pages for the whole prompt, and ask the connector to fill them
//   takeOver   the transfer is reported complete, and the request joins the running batch
//   runBatch   each running request writes its last token, then attends over its whole page table
//   release    free its pages, or hold them while a write may still land

import { remove } from '../base/collections';
import { required } from '../base/required';
import { hasBug } from '../protocol/bugs';
import { checkContext, type EngineConfig } from '../protocol/config';
import type { Check, Handoff, LastToken, Message, RequestError } from '../protocol/messages';
import type { Outcome, PageOperation, PageWork, Span } from '../protocol/operations';
import { PageTable } from '../protocol/page-table';
import { type PageRange, pagesFor } from '../protocol/pages';
import { rulesOf } from '../protocol/rules';
import type { Party, WorkerConfig } from '../protocol/workers';
import type { KvRequest, Receiving, TransferNews, WorkerContext } from './connector/connector';
import { createReceiverState } from './connector/connector';
import { type QueuedStep, queueWork, runWork } from './gpu-queue';
import { asPlaceholder, limitPrompt, PLACEHOLDER_TOKENS, reject } from './lengths';
import { checkedMarks, stampAllocated, stampReused, stampWritten } from './marks';
import {
  availableTokens,
  createPool,
  endHold,
  freePages,
  holdPages,
  mergeIfShort,
  type PagePool,
  takePages,
} from './page-pool';
import type { Ending } from './policy';

export interface DecodeWorker extends WorkerConfig, Receiving {
  readonly role: 'decode';
  pool: Required<PagePool>;
  requests: Map<number, DecodeRequest>;
  /** The requests that wait for pages, first in, first out. */
  preallocQueue: number[];
  /** Oldest first. */
  runningBatch: number[];
  /** How many requests have pages. */
  admitted: number;
  /** Pages that admitted requests may yet take for their replies. */
  promisedPages: number;
  /** How many requests it has taken in. */
  arrivals: number;
}

export interface DecodeRequest extends KvRequest {
  /** In `handshake` it waits for the connector. In `transfer` it has pages, and waits for them to be filled. */
  stage: 'handshake' | 'prealloc' | 'transfer' | 'running';
  /** Its place in the order of arrival, which is its place in a batch. */
  readonly arrival: number;
  /** Decode's own idea of the length. Prefill keeps another. */
  readonly promptTokens: number;
  readonly maxTokens: number;
  /** Decode rejected it, and it waits as a placeholder. Decode ends it before any token is written, so this one is harmless. */
  readonly pendingRejection: RequestError | null;
  outputTokens: number;
  /** The next step writes it. */
  lastToken?: LastToken;
  /** How many pages at the front of the table a fault has already freed. */
  freedPages: number;
  /** A canary that only logs does so once. */
  logged: boolean;
  /** Kept while decode works out its own checksum. */
  handoff?: Handoff;
}

export function createDecode(config: WorkerConfig): DecodeWorker {
  return {
    ...config,
    role: 'decode',
    pool: { ...createPool(config.poolId, config.poolPages), gpuQueue: [] },
    connectorState: createReceiverState(),
    requests: new Map(),
    preallocQueue: [],
    runningBatch: [],
    admitted: 0,
    promisedPages: 0,
    arrivals: 0,
  };
}

export function receive(worker: DecodeWorker, from: Party, message: Message, context: WorkerContext): void {
  const { request } = message;
  const { receiver } = context.connector;
  if (message.kind === 'request') addRequest(worker, message, context);
  else hear(worker, request, receiver.receive(worker, from, message, context), context);
  const entry = worker.requests.get(request);
  if (entry && message.kind === 'abort') {
    release(worker, entry, 'aborted', context);
  } else if (entry?.stage === 'handshake' && receiver.isReady(worker, request)) {
    entry.stage = 'prealloc';
    worker.preallocQueue.push(request);
  }
}

function addRequest(worker: DecodeWorker, spec: Extract<Message, { kind: 'request' }>, context: WorkerContext): void {
  const { request, peer } = spec;
  const { config, policy } = context;
  const rules = rulesOf(config);
  const overContext = checkContext(config, spec);
  const { tokens, error } = overContext ? { tokens: 0, error: overContext } : limitPrompt(worker, spec, context);
  if (error && (overContext || !rules.decodeUsesPlaceholder || !policy.shouldAdmit(asPlaceholder(error.code)))) {
    reject(request, error, context);
    return;
  }
  if (error) context.emit({ kind: 'refused', request, error, pending: true });
  const promptTokens = error ? PLACEHOLDER_TOKENS : tokens;
  worker.requests.set(request, {
    request,
    peer,
    stage: 'handshake',
    arrival: worker.arrivals++,
    promptTokens,
    maxTokens: Math.min(spec.maxTokens, rules.longestReply(promptTokens, worker.poolPages * config.pageTokens)),
    pendingRejection: error,
    outputTokens: 0,
    table: PageTable.EMPTY,
    freedPages: 0,
    logged: false,
  });
}

export function canAdmit(worker: DecodeWorker, config: EngineConfig): boolean {
  if (worker.preallocQueue.length === 0) return false;
  return (
    tokensToAdmit(worker, entryOf(worker, worker.preallocQueue[0]), config) <= availableTokens(worker.pool, config)
  );
}

/**
 * Decode admits a request only if the pool can hold its prompt and longest reply, after reserving the same for every
 * admitted request. The rules may ask for more.
 */
export function tokensToAdmit(worker: DecodeWorker, entry: DecodeRequest, config: EngineConfig): number {
  const forReplies = (worker.promisedPages + pagesStillNeeded(entry, config)) * config.pageTokens;
  return Math.max(forReplies, rulesOf(config).roomToDecode(entry.promptTokens, worker.admitted));
}

/** Decode reserves pages for the whole prompt. They still hold whatever was last written to them. */
export function admit(worker: DecodeWorker, context: WorkerContext): void {
  const { config } = context;
  const entry = entryOf(worker, worker.preallocQueue.shift());
  const { request, promptTokens, maxTokens } = entry;
  entry.stage = 'transfer';
  worker.admitted++;
  worker.promisedPages += pagesStillNeeded(entry, config);
  context.emit({ kind: 'admitted', request, tokens: promptTokens, maxTokens });
  mergeIfShort(worker.pool.allocator, rulesOf(config).pagesSoughtForPrompt(promptTokens));
  growTable(worker, entry, promptTokens, context);
  context.connector.receiver.start(worker, entry, context);
}

export function afterLanding(worker: DecodeWorker, request: number, context: WorkerContext): void {
  hear(worker, request, context.connector.receiver.afterLanding?.(worker, request, context), context);
}

function hear(worker: DecodeWorker, request: number, news: TransferNews | undefined, context: WorkerContext): void {
  const entry = worker.requests.get(request);
  if (news?.kind === 'complete' && entry) takeOver(worker, entry, news.handoff, context);
  if (news?.kind === 'drained') reconsiderHold(worker, request, 'drained', context);
}

function takeOver(worker: DecodeWorker, entry: DecodeRequest, handoff: Handoff, context: WorkerContext): void {
  const { request, promptTokens, table } = entry;
  entry.stage = 'running';
  const pagesReported = pagesFor(handoff.tokens, context.config.pageTokens);
  const report = { promptTokens, reportedTokens: handoff.tokens, pagesReserved: table.length, pagesReported };
  if (entry.pendingRejection) {
    abort(worker, entry, entry.pendingRejection, context);
  } else if (!context.policy.shouldDecode(report)) {
    raiseAlarm(worker, entry, 'lengthCheck', context);
  } else if (handoff.checksum !== undefined) {
    entry.handoff = handoff;
    runAllQueued(worker, context);
    context.enqueue({ kind: 'checksum', request, table });
  } else {
    joinBatch(worker, entry, handoff, context);
  }
}

function afterChecksum(worker: DecodeWorker, entry: DecodeRequest, outcome: Outcome, context: WorkerContext): void {
  const handoff = required(entry.handoff, 'handoff');
  entry.handoff = undefined;
  if (outcome.checksum === handoff.checksum) joinBatch(worker, entry, handoff, context);
  else raiseAlarm(worker, entry, 'checksum', context);
}

function joinBatch(worker: DecodeWorker, entry: DecodeRequest, handoff: Handoff, context: WorkerContext): void {
  const { request } = entry;
  stampReused(request, entry.table, handoff.cachedTokens ?? 0, context);
  const older = worker.runningBatch.findLastIndex((other) => entryOf(worker, other).arrival < entry.arrival);
  worker.runningBatch.splice(older + 1, 0, request);
  context.emit({ kind: 'started', request });
  if (context.config.defences.patientProxy) context.send('router', { kind: 'first-token', request });
  addTokens(worker, entry, 1, { lastToken: handoff.carry, stopped: handoff.stopped }, context);
}

/** One, except in a replay, which joins steps to save time. There it is as many as every running request still has to write. */
export function nextStepTokens(worker: DecodeWorker, { maxStepTokens = 1 }: EngineConfig): number {
  let tokens = maxStepTokens;
  for (const request of worker.runningBatch) {
    if (tokens === 1) break;
    const { maxTokens, outputTokens } = entryOf(worker, request);
    tokens = Math.min(tokens, maxTokens - outputTokens);
  }
  return tokens;
}

/**
 * With tags or canaries on, a step checks them twice. Before the writes, as a request's own would cover the evidence.
 * After them, as another request of the batch may have written to a page that both were given.
 */
export function runBatch(worker: DecodeWorker, context: WorkerContext): void {
  runAllQueued(worker, context);
  if (!verify(spansOf(worker, 0), 'before-writes', context)) claimSlots(worker, context);
}

/** The marks are written here, and the keys and values only for the requests that pass the second check. */
function claimSlots(worker: DecodeWorker, context: WorkerContext): void {
  const count = nextStepTokens(worker, context.config);
  mergeIfShort(worker.pool.allocator, rulesOf(context.config).pagesSoughtForStep(worker.runningBatch.length));
  for (const request of worker.runningBatch) {
    const entry = entryOf(worker, request);
    growTable(worker, entry, nextPosition(entry) + count, context);
  }
  runAllQueued(worker, context);
  const spans = spansOf(worker, count);
  stampWritten(spans, context);
  if (!verify(spans, 'after-writes', context)) forward(spans, context);
}

type Verification = Extract<PageWork, { kind: 'verify' }>;

/** Whether there are marks to check. If so, the step goes on in `afterVerify`. */
function verify(spans: Span[], when: Verification['when'], context: WorkerContext): boolean {
  const marks = checkedMarks(context.config.defences);
  if (marks.length > 0) context.enqueue({ kind: 'verify', spans, marks, when });
  return marks.length > 0;
}

function afterVerify(
  worker: DecodeWorker,
  { spans, when }: Verification,
  outcome: Outcome,
  context: WorkerContext,
): void {
  for (const { request, marks } of outcome.failed ?? []) {
    const entry = worker.requests.get(request);
    if (!entry) continue;
    if (marks === 'canary' && context.config.defences.canary === 'log') {
      if (!entry.logged) context.emit({ kind: 'alarm', request, by: marks });
      entry.logged = true;
    } else {
      raiseAlarm(worker, entry, marks, context);
    }
  }
  const left = spans.filter(({ request }) => worker.requests.has(request));
  if (left.length === 0) return;
  if (when === 'before-writes') claimSlots(worker, context);
  // Freeing a failed request's pages may have zeroed one that another still has.
  else if (left.length < spans.length) verify(left, when, context);
  else forward(spans, context);
}

/** Attention reads every slot up to decode's own length, whoever wrote it. This is where a stale page becomes text. */
function forward(spans: Span[], context: WorkerContext): void {
  context.enqueue({ kind: 'forward', spans, sample: true });
  context.emit({
    kind: 'decoded',
    requests: spans.map((span) => span.request),
    positions: spans.map((span) => span.position),
    count: required(spans[0], 'span').count,
  });
}

/** The answer to a page operation that this worker asked for. */
export function afterOperation(
  worker: DecodeWorker,
  work: PageOperation,
  outcome: Outcome,
  context: WorkerContext,
): void {
  if (work.kind === 'checksum') afterChecksum(worker, entryOf(worker, work.request), outcome, context);
  if (work.kind === 'verify') afterVerify(worker, work, outcome, context);
  if (work.kind !== 'forward' || !work.sample) return;
  work.spans.forEach(({ request, count }, index) => {
    addTokens(worker, entryOf(worker, request), count, required(outcome.sampled?.[index], 'token'), context);
  });
}

function addTokens(
  worker: DecodeWorker,
  entry: DecodeRequest,
  tokens: number,
  { lastToken, stopped }: { lastToken: LastToken; stopped: boolean },
  context: WorkerContext,
): void {
  entry.outputTokens += tokens;
  entry.lastToken = lastToken;
  if (!stopped && entry.outputTokens < entry.maxTokens) return;
  context.send('router', { kind: 'finished', request: entry.request });
  release(worker, entry, 'finished', context);
}

function raiseAlarm(worker: DecodeWorker, entry: DecodeRequest, by: Check, context: WorkerContext): void {
  context.emit({ kind: 'alarm', request: entry.request, by });
  abort(worker, entry, { code: 'caught', by }, context);
}

function abort(worker: DecodeWorker, entry: DecodeRequest, error: RequestError, context: WorkerContext): void {
  context.send('router', { kind: 'error', request: entry.request, error });
  release(worker, entry, error.code === 'transfer-failed' ? 'send-failed' : 'aborted', context);
}

/** In the `transfer` stage a copy into these pages may be on its way. Freeing them then is the late write. */
function release(worker: DecodeWorker, entry: DecodeRequest, event: Ending['event'], context: WorkerContext): void {
  const { request, stage, peer } = entry;
  const span = stepAhead(worker, entry, context);
  worker.requests.delete(request);
  if (stage === 'prealloc') remove(worker.preallocQueue, request);
  if (stage === 'transfer' || stage === 'running') {
    remove(worker.runningBatch, request);
    worker.admitted--;
    worker.promisedPages -= pagesStillNeeded(entry, context.config);
    const pages = entry.table.slice(entry.freedPages);
    const fence = span && !hasBug(context.config, 'step-not-awaited') ? { pages, event, peer } : undefined;
    if (span) queueWork(worker.pool.gpuQueue, { work: 'step', request, span, fence }, context);
    if (!fence) freeOrHold(worker, entry, pages, { event, transferComplete: stage === 'running' }, context);
  }
  context.connector.receiver.release?.(worker, entry, context);
  if (!span) context.emit({ kind: 'closed', request });
}

function freeOrHold(
  worker: DecodeWorker,
  entry: Omit<KvRequest, 'table'>,
  pages: readonly PageRange[],
  ending: Ending,
  context: WorkerContext,
): void {
  const { request } = entry;
  if (context.policy.shouldRelease(ending)) {
    freePages(worker.pool, request, pages, context);
  } else {
    holdPages(worker.pool, request, pages, ending.transferComplete, context);
    hear(worker, request, context.connector.receiver.drain(entry, context), context);
  }
}

/** Under async scheduling, a running request's next step is already queued when decode sees that it has ended. */
function stepAhead(worker: DecodeWorker, entry: DecodeRequest, context: WorkerContext): Span | undefined {
  if (!context.config.asyncScheduling || entry.maxTokens === 0 || !worker.runningBatch.includes(entry.request))
    return undefined;
  growTable(worker, entry, nextPosition(entry) + 1, context);
  return spanOf(entry, 1);
}

export function runQueued(worker: DecodeWorker, context: WorkerContext): void {
  const queued = required(worker.pool.gpuQueue.shift(), 'queued work');
  runWork(queued, context);
  if (queued.work === 'step') afterStepAhead(worker, queued, context);
}

function afterStepAhead(worker: DecodeWorker, { request, fence }: QueuedStep, context: WorkerContext): void {
  if (fence)
    freeOrHold(
      worker,
      { request, peer: fence.peer },
      fence.pages,
      { event: fence.event, transferComplete: true },
      context,
    );
  context.emit({ kind: 'closed', request });
}

/** Whatever decode computes next runs behind all that is queued. */
function runAllQueued(worker: DecodeWorker, context: WorkerContext): void {
  while (worker.pool.gpuQueue.length > 0) runQueued(worker, context);
}

export function afterFailedSend(worker: DecodeWorker, request: number, context: WorkerContext): void {
  const entry = worker.requests.get(request);
  if (entry) abort(worker, entry, { code: 'transfer-failed' }, context);
  else reconsiderHold(worker, request, 'send-failed', context);
}

/** The timer does not know whether the write has landed. */
export function afterHoldTimer(worker: DecodeWorker, request: number, context: WorkerContext): void {
  reconsiderHold(worker, request, 'timer', context);
}

function reconsiderHold({ pool }: DecodeWorker, request: number, event: Ending['event'], context: WorkerContext): void {
  const hold = pool.holds.get(request);
  if (hold && context.policy.shouldRelease({ event, transferComplete: hold.transferComplete }))
    endHold(pool, request, context);
}

/** A fault: the prompt's pages go back to the allocator, and stay in the running request's table. */
export function releaseEarly(worker: DecodeWorker, request: number, context: WorkerContext): void {
  const entry = entryOf(worker, request);
  entry.freedPages = pagesFor(entry.promptTokens, context.config.pageTokens);
  freePages(worker.pool, request, entry.table.slice(0, entry.freedPages), context);
}

/** Takes promised pages until the table holds this many tokens. */
function growTable(worker: DecodeWorker, entry: DecodeRequest, tokens: number, context: WorkerContext): void {
  const pages = pagesFor(tokens, context.config.pageTokens) - entry.table.length;
  if (pages <= 0) return;
  worker.promisedPages -= pages;
  takePages(worker.pool, entry, pages, context);
  stampAllocated(entry.request, entry.table, pages, context);
}

function pagesStillNeeded(entry: DecodeRequest, { pageTokens }: EngineConfig): number {
  return pagesFor(entry.promptTokens + entry.maxTokens, pageTokens) - entry.table.length;
}

function spansOf(worker: DecodeWorker, count: number): Span[] {
  return worker.runningBatch.map((request) => spanOf(entryOf(worker, request), count));
}

function spanOf(entry: DecodeRequest, count: number): Span {
  const { request, table, lastToken } = entry;
  return { request, table, position: nextPosition(entry), count, lastToken };
}

/** Where the request's last token goes. All positions before it should hold its own tokens. */
function nextPosition(entry: DecodeRequest): number {
  return entry.promptTokens + entry.outputTokens - 1;
}

function entryOf(worker: DecodeWorker, request: number | undefined): DecodeRequest {
  return required(worker.requests.get(required(request, 'queued request')), 'request on decode');
}
