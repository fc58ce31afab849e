// One step of decode: each running request writes its latest token, then attends over its whole table.
// With marks on, they are checked twice. Before the writes, as a request's own would cover the evidence.
// After them, as a batch-mate's may have gone into a page that both were given.

import { required } from '../base/required';
import type { EngineConfig } from '../protocol/config';
import type { Outcome, PageWork, Span } from '../protocol/operations';
import { rulesOf } from '../protocol/rules';
import { seekPages } from './allocator';
import { addTokens, fail, growTable } from './decode';
import type { DecodeRequest, DecodeWorker } from './decode-state';
import { entryOf } from './decode-state';
import { checkedMarks, stampWritten } from './stamping';
import type { Turn } from './turn';

/** One, except in a replay, which joins steps to save time. There it is as many as every running request still has to write. */
export function nextStepTokens(worker: DecodeWorker, { maxStepTokens = 1 }: EngineConfig): number {
  let tokens = maxStepTokens;
  for (const request of worker.running) {
    if (tokens === 1) break;
    const { maxTokens, outputTokens } = entryOf(worker, request);
    tokens = Math.min(tokens, maxTokens - outputTokens);
  }
  return tokens;
}

export function beginStep(worker: DecodeWorker, turn: Turn): void {
  if (!verify(spansOf(worker, 0), 'before-writes', turn)) claimSlots(worker, turn);
}

/** The marks are written here, and the keys and values only for the requests that pass the second check. */
function claimSlots(worker: DecodeWorker, turn: Turn): void {
  const count = nextStepTokens(worker, turn.config);
  seekPages(worker.allocator, rulesOf(turn.config).pagesSoughtForStep(worker.running.length));
  for (const request of worker.running) {
    const entry = entryOf(worker, request);
    growTable(worker, entry, nextPosition(entry) + count, turn);
  }
  const spans = spansOf(worker, count);
  stampWritten(spans, turn);
  if (!verify(spans, 'after-writes', turn)) forward(spans, turn);
}

/** Whether there are marks to check. If so, the step goes on in `afterVerify`. */
function verify(spans: Span[], when: Verification['when'], turn: Turn): boolean {
  const marks = checkedMarks(turn.config.defences);
  if (marks.length > 0) turn.queue({ kind: 'verify', spans, marks, when });
  return marks.length > 0;
}

type Verification = Extract<PageWork, { kind: 'verify' }>;

export function afterVerify(worker: DecodeWorker, { spans, when }: Verification, outcome: Outcome, turn: Turn): void {
  for (const { request, marks } of outcome.failed ?? []) {
    const entry = worker.requests.get(request);
    if (!entry) continue;
    if (marks === 'canary' && turn.config.defences.canary === 'log') {
      if (!entry.logged) turn.emit({ kind: 'alarm', request, by: marks });
      entry.logged = true;
    } else {
      fail(worker, entry, marks, turn);
    }
  }
  const left = spans.filter(({ request }) => worker.requests.has(request));
  if (left.length === 0) return;
  if (when === 'before-writes') claimSlots(worker, turn);
  // Freeing a failed request's pages may have zeroed one that another still has.
  else if (left.length < spans.length) verify(left, when, turn);
  else forward(spans, turn);
}

function forward(spans: Span[], turn: Turn): void {
  turn.queue({ kind: 'forward', spans, sample: true });
  turn.emit({
    kind: 'decoded',
    requests: spans.map((span) => span.request),
    positions: spans.map((span) => span.position),
    count: required(spans[0], 'span').count,
  });
}

export function afterStep(worker: DecodeWorker, spans: Span[], outcome: Outcome, turn: Turn): void {
  spans.forEach(({ request, count }, index) => {
    addTokens(worker, entryOf(worker, request), count, required(outcome.sampled?.[index], 'token'), turn);
  });
}

function spansOf(worker: DecodeWorker, count: number): Span[] {
  return worker.running.map((request) => {
    const entry = entryOf(worker, request);
    return { request, table: entry.table, position: nextPosition(entry), count, carry: entry.carry };
  });
}

/** Where the request's latest token goes. All positions before it should hold its own tokens. */
function nextPosition(entry: DecodeRequest): number {
  return entry.promptTokens + entry.outputTokens - 1;
}
