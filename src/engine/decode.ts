// The decode worker reserves pages for a prompt, waits for prefill to fill them, and writes the reply.

import { required } from '../base/required';
import { checkContext, type EngineConfig, poolTokens } from '../protocol/config';
import type { Check, Message, RequestSpec } from '../protocol/messages';
import type { Outcome, Span } from '../protocol/operations';
import { type PageTable, pagesFor, toRanges } from '../protocol/pages';
import { availablePages } from './allocator';
import { endHold, freePages, holdPages, type PoolOwner, takePages } from './pool';
import { checkedMarks, stampWritten } from './stamping';
import type { Turn } from './turn';
import { limitPrompt } from './validation';

export interface DecodeRequest {
  request: number;
  /** Decode's own idea of the length. It never learns prefill's. */
  promptTokens: number;
  maxTokens: number;
  /** Zero until prefill reports success, which brings the first token. */
  outputTokens: number;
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
  /** The admission queue, first in, first out. */
  preallocation: DecodeRequest[];
  /** Waiting for a transfer, or running. */
  admitted: DecodeRequest[];
}

export function receive(worker: DecodeWorker, message: Message, turn: Turn): void {
  if (message.kind === 'request') {
    accept(worker, message, turn);
    return;
  }
  if (message.kind === 'drained') endHold(worker, message.request, turn);
  const entry = find(worker, message.request);
  if (entry && message.kind === 'transfer-done') takeOver(worker, entry, message, turn);
  if (entry && message.kind === 'abort') close(worker, entry, turn, !isRunning(entry));
}

function accept(worker: DecodeWorker, spec: RequestSpec, turn: Turn): void {
  const { request } = spec;
  const overContext = checkContext(turn.config, spec);
  const { tokens: promptTokens, error } = overContext
    ? { tokens: 0, error: overContext }
    : limitPrompt('decode', spec, turn);
  if (error) {
    turn.emit({ kind: 'refused', side: 'decode', request, error, pending: false });
    turn.send('router', { kind: 'error', request, error });
    return;
  }
  const maxTokens = Math.min(spec.maxTokens, poolTokens(turn.config, 'decode') - promptTokens);
  worker.preallocation.push({
    request,
    promptTokens,
    maxTokens,
    outputTokens: 0,
    table: [],
    freedPages: 0,
    logged: false,
  });
}

/** The oldest request, if all that it may need fits beside all that the others may. So decode cannot deadlock. */
export function nextToAdmit(worker: DecodeWorker, { pageTokens }: EngineConfig): DecodeRequest | undefined {
  const oldest = worker.preallocation[0];
  if (!oldest) return undefined;
  const stillNeeds = (entry: DecodeRequest): number =>
    pagesFor(entry.promptTokens + entry.maxTokens, pageTokens) - entry.table.length;
  const promised = worker.admitted.reduce((pages, entry) => pages + stillNeeds(entry), 0);
  return promised + stillNeeds(oldest) <= availablePages(worker.allocator) ? oldest : undefined;
}

/** Decode allocates first, for the whole prompt. The pages still hold whatever was last written to them. */
export function admit(worker: DecodeWorker, turn: Turn): void {
  const entry = required(worker.preallocation.shift(), 'request to admit');
  const { request, promptTokens } = entry;
  worker.admitted.push(entry);
  turn.emit({ kind: 'admitted', side: 'decode', request, tokens: promptTokens });
  entry.table = takePages(worker, request, pagesFor(promptTokens, turn.config.pageTokens), turn);
  turn.send('prefill', { kind: 'handles', request, pages: toRanges(entry.table) });
}

/** With no defence, "success" is taken on trust: decode does not count the pages that arrived. */
function takeOver(worker: DecodeWorker, entry: DecodeRequest, report: TransferReport, turn: Turn): void {
  if (report.tokens !== undefined && report.tokens !== entry.promptTokens) {
    fail(worker, entry, 'lengthCheck', turn);
  } else if (report.checksum !== undefined) {
    entry.report = report;
    turn.queue({ kind: 'checksum', side: 'decode', request: entry.request, pages: entry.table });
  } else {
    start(worker, entry, report, turn);
  }
}

export function afterChecksum(worker: DecodeWorker, request: number, outcome: Outcome, turn: Turn): void {
  const entry = required(find(worker, request), 'request that was summed');
  const report = required(entry.report, 'report of the transfer');
  entry.report = undefined;
  if (outcome.checksum === report.checksum) start(worker, entry, report, turn);
  else fail(worker, entry, 'checksum', turn);
}

function start(worker: DecodeWorker, entry: DecodeRequest, report: TransferReport, turn: Turn): void {
  turn.emit({ kind: 'started', request: entry.request });
  if (turn.config.defences.patientProxy) turn.send('router', { kind: 'first-token', request: entry.request });
  countTokens(worker, entry, 1, report.stopped, turn);
}

export function isRunning(entry: DecodeRequest): boolean {
  return entry.outputTokens > 0;
}

/** Where the request's latest token goes. All positions before it should hold its own tokens. */
function nextPosition(entry: DecodeRequest): number {
  return entry.promptTokens + entry.outputTokens - 1;
}

/** One, unless steps may be joined. Then it is as many as every running request still has to write. */
export function nextStepTokens(worker: DecodeWorker, { maxStepTokens = 1 }: EngineConfig): number {
  return worker.admitted.reduce(
    (tokens, entry) => (isRunning(entry) ? Math.min(tokens, entry.maxTokens - entry.outputTokens) : tokens),
    maxStepTokens,
  );
}

/** One token for every running request. Checks come before the write, which would cover their evidence. */
export function step(worker: DecodeWorker, turn: Turn): void {
  const marks = checkedMarks(turn.config.defences);
  if (marks.length === 0) {
    generate(worker, turn);
    return;
  }
  const spans = worker.admitted
    .filter(isRunning)
    .map((entry) => ({ request: entry.request, table: entry.table, position: 0, count: nextPosition(entry) }));
  turn.queue({ kind: 'verify', spans, marks });
}

export function afterVerify(worker: DecodeWorker, outcome: Outcome, turn: Turn): void {
  for (const { request, marks } of outcome.failed ?? []) {
    const entry = find(worker, request);
    if (!entry) continue;
    if (marks === 'canary' && turn.config.defences.canary === 'log') {
      if (!entry.logged) turn.emit({ kind: 'alarm', request, by: marks });
      entry.logged = true;
    } else {
      fail(worker, entry, marks, turn);
    }
  }
  generate(worker, turn);
}

/** Each request writes its last token, then attends over its whole table. */
function generate(worker: DecodeWorker, turn: Turn): void {
  const count = nextStepTokens(worker, turn.config);
  const spans = worker.admitted.filter(isRunning).map((entry): Span => {
    const position = nextPosition(entry);
    const newPages = pagesFor(position + count, turn.config.pageTokens) - entry.table.length;
    if (newPages > 0) entry.table = entry.table.concat(takePages(worker, entry.request, newPages, turn));
    return { request: entry.request, table: entry.table, position, count };
  });
  if (spans.length === 0) return;
  stampWritten('decode', spans, turn);
  turn.queue({ kind: 'forward', side: 'decode', spans, sample: true });
  turn.emit({
    kind: 'decoded',
    requests: spans.map((span) => span.request),
    positions: spans.map((span) => span.position),
    count,
  });
}

export function afterForward(worker: DecodeWorker, tokens: number, outcome: Outcome, turn: Turn): void {
  for (const entry of worker.admitted.filter(isRunning)) {
    countTokens(worker, entry, tokens, outcome.stopped?.includes(entry.request) ?? false, turn);
  }
}

function countTokens(worker: DecodeWorker, entry: DecodeRequest, tokens: number, stopped: boolean, turn: Turn): void {
  entry.outputTokens += tokens;
  if (!stopped && entry.outputTokens < entry.maxTokens) return;
  turn.send('router', { kind: 'finished', request: entry.request });
  close(worker, entry, turn);
}

function fail(worker: DecodeWorker, entry: DecodeRequest, by: Check, turn: Turn): void {
  turn.emit({ kind: 'alarm', request: entry.request, by });
  turn.send('router', { kind: 'error', request: entry.request, error: { code: 'caught', by } });
  close(worker, entry, turn);
}

/** A fault: the prompt's pages go back to the allocator, and stay in the running request's table. */
export function releaseEarly(worker: DecodeWorker, request: number, turn: Turn): void {
  const entry = required(find(worker, request), 'request to offload');
  entry.freedPages = pagesFor(entry.promptTokens, turn.config.pageTokens);
  freePages(worker, request, entry.table.slice(0, entry.freedPages), turn);
}

/** `midTransfer`: prefill has the handles, or soon will, and has not said that it is done with them. */
function close(worker: DecodeWorker, entry: DecodeRequest, turn: Turn, midTransfer = false): void {
  const { request } = entry;
  const pages = entry.table.slice(entry.freedPages);
  worker.preallocation = worker.preallocation.filter((other) => other !== entry);
  worker.admitted = worker.admitted.filter((other) => other !== entry);
  if (midTransfer && pages.length > 0 && turn.config.defences.deferredRelease) {
    holdPages(worker, request, pages, turn);
    turn.send('prefill', { kind: 'drain', request });
  } else {
    freePages(worker, request, pages, turn);
  }
  turn.emit({ kind: 'closed', side: 'decode', request });
}

function find(worker: DecodeWorker, request: number): DecodeRequest | undefined {
  const matches = (entry: DecodeRequest): boolean => entry.request === request;
  return worker.admitted.find(matches) ?? worker.preallocation.find(matches);
}
