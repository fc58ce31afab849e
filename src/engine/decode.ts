// The decode worker reserves pages for a prompt, waits for prefill to fill them, and writes the reply.
import type { Message, RequestSpec } from '../trace/messages';
import type { Outcome, Span } from '../trace/operations';
import { type PageTable, pagesFor, toRanges } from '../trace/pages';
import { required } from '../trace/required';
import { availablePages } from './allocator';
import { checkContext, checkPromptLimit, type EngineConfig, poolTokens } from './config';
import { freePages, type PoolOwner, takePages } from './pool';
import type { Turn } from './turn';

export interface DecodeRequest {
  request: number;
  /** Decode's own idea of the length. It never learns prefill's. */
  promptTokens: number;
  maxTokens: number;
  /** Zero until prefill reports success, which brings the first token. */
  outputTokens: number;
  table: PageTable;
}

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
  const entry = find(worker, message.request);
  if (!entry) return;
  // "Success" is taken on trust: decode does not count the pages that arrived.
  if (message.kind === 'transfer-done') countToken(worker, entry, message.stopped, turn);
  if (message.kind === 'abort') close(worker, entry, turn);
}

function accept(worker: DecodeWorker, spec: RequestSpec, turn: Turn): void {
  const { request, promptTokens } = spec;
  const error = checkContext(turn.config, spec) ?? checkPromptLimit(turn.config, 'decode', promptTokens);
  if (error) {
    turn.emit({ kind: 'refused', side: 'decode', request, error, pending: false });
    turn.send('router', { kind: 'error', request, error });
    return;
  }
  const maxTokens = Math.min(spec.maxTokens, poolTokens(turn.config, 'decode') - promptTokens);
  worker.preallocation.push({ request, promptTokens, maxTokens, outputTokens: 0, table: [] });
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

export function isRunning(entry: DecodeRequest): boolean {
  return entry.outputTokens > 0;
}

/** One token for every running request: each writes its last token, then attends over its whole table. */
export function step(worker: DecodeWorker, turn: Turn): void {
  const spans = worker.admitted.filter(isRunning).map((entry): Span => {
    const position = entry.promptTokens + entry.outputTokens - 1;
    if (position === entry.table.length * turn.config.pageTokens) {
      entry.table = entry.table.concat(takePages(worker, entry.request, 1, turn));
    }
    return { request: entry.request, table: entry.table, position, count: 1 };
  });
  turn.queue({ kind: 'forward', side: 'decode', spans, sample: true });
  turn.emit({
    kind: 'decoded',
    requests: spans.map((span) => span.request),
    positions: spans.map((span) => span.position),
  });
}

export function afterStep(worker: DecodeWorker, outcome: Outcome, turn: Turn): void {
  for (const entry of worker.admitted.filter(isRunning)) {
    countToken(worker, entry, outcome.stopped.includes(entry.request), turn);
  }
}

function countToken(worker: DecodeWorker, entry: DecodeRequest, stopped: boolean, turn: Turn): void {
  entry.outputTokens++;
  if (!stopped && entry.outputTokens < entry.maxTokens) return;
  turn.send('router', { kind: 'finished', request: entry.request });
  close(worker, entry, turn);
}

function close(worker: DecodeWorker, entry: DecodeRequest, turn: Turn): void {
  worker.preallocation = worker.preallocation.filter((other) => other !== entry);
  worker.admitted = worker.admitted.filter((other) => other !== entry);
  freePages(worker, entry.request, entry.table, turn);
  turn.emit({ kind: 'closed', side: 'decode', request: entry.request });
}

function find(worker: DecodeWorker, request: number): DecodeRequest | undefined {
  const matches = (entry: DecodeRequest): boolean => entry.request === request;
  return worker.admitted.find(matches) ?? worker.preallocation.find(matches);
}
