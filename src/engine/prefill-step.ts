// One turn of prefill: ask the cache, compute a chunk of the first prompt in line, and hand the pages to decode.

import { required } from '../base/required';
import type { EngineConfig } from '../protocol/config';
import { rejectionOf } from '../protocol/fleet';
import type { Handoff } from '../protocol/messages';
import type { Outcome, Span } from '../protocol/operations';
import { spanEnd } from '../protocol/operations';
import { pagesFor } from '../protocol/pages';
import { rulesOf } from '../protocol/rules';
import { reasonToRetireAfterForward } from './admission';
import { seekPages } from './allocator';
import { availableTokens, takePages } from './pool';
import { close, fail, retire } from './prefill';
import type { PrefillRequest, PrefillWorker } from './prefill-state';
import { entryOf } from './prefill-state';
import { offerPages } from './pull';
import { pushPages, settleIfDrained } from './push';
import { cachePages, reusePrefix, tokensInUseAlready } from './reuse';
import { stampWritten } from './stamping';
import type { Turn } from './turn';
import { chunkPages } from './wire';

/** A prompt that has begun goes on. The next starts once the pool has room for all of it. */
export function nextToRun(worker: PrefillWorker, config: EngineConfig): PrefillRequest | undefined {
  if (worker.ready.length === 0) return undefined;
  const entry = entryOf(worker, worker.ready[0]);
  if (entry.computedTokens > 0 || entry.cachedTokens !== undefined) return entry;
  const lacking = rulesOf(config).roomToPrefill(entry.promptTokens) - availableTokens(worker, config);
  return lacking <= 0 || lacking <= tokensInUseAlready(worker, entry, config) ? entry : undefined;
}

/** Where there is a cache, a prompt begins here. */
export function schedule(worker: PrefillWorker, turn: Turn): void {
  const entry = required(nextToRun(worker, turn.config), 'request to schedule');
  reusePrefix(worker, entry, turn);
  const { request, table, computedTokens, promptTokens } = entry;
  if (turn.suffers(request, 'register-early')) {
    growTable(worker, entry, promptTokens, turn);
    cachePages(worker, entry, computedTokens, promptTokens, turn);
  }
  if (computedTokens > 0 && turn.config.defences.canary !== 'off') {
    const spans = [{ request, table, position: computedTokens, count: 0 }];
    turn.queue({ kind: 'verify', spans, marks: ['canary'], when: 'before-writes' });
  } else {
    sendPages(worker, entry, 0, computedTokens, turn);
  }
}

/** A canary holds its slot's tokens, so unlike a key or a tag it can tell whether a hit is what it claims to be. */
export function afterVerifyingHit(worker: PrefillWorker, { request }: Span, outcome: Outcome, turn: Turn): void {
  const entry = entryOf(worker, request);
  const failed = outcome.failed?.length;
  if (failed) turn.emit({ kind: 'alarm', request, by: 'canary' });
  if (failed && turn.config.defences.canary === 'raise') fail(worker, entry, { code: 'caught', by: 'canary' }, turn);
  else sendPages(worker, entry, 0, entry.computedTokens, turn);
}

/** Chunks end at the same positions after a hit as without one. */
export function nextChunkTokens({ promptTokens, computedTokens }: PrefillRequest, config: EngineConfig): number {
  const chunkTokens = chunkPages(config) * config.pageTokens;
  return Math.min(chunkTokens - (computedTokens % chunkTokens), promptTokens - computedTokens);
}

export function forward(worker: PrefillWorker, turn: Turn): void {
  const entry = required(nextToRun(worker, turn.config), 'request to run');
  const { request, computedTokens: position } = entry;
  const count = nextChunkTokens(entry, turn.config);
  growTable(worker, entry, rulesOf(turn.config).allocatesByChunk ? position + count : entry.promptTokens, turn);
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

/** Takes pages until the table holds this many tokens. */
function growTable(worker: PrefillWorker, entry: PrefillRequest, tokens: number, turn: Turn): void {
  const { pageTokens } = turn.config;
  const lacking = tokens - entry.table.length * pageTokens;
  if (lacking <= 0) return;
  seekPages(worker.allocator, rulesOf(turn.config).pagesSoughtForPrompt(lacking));
  takePages(worker, entry, pagesFor(lacking, pageTokens), turn);
}

export function afterForward(worker: PrefillWorker, span: Span, outcome: Outcome, turn: Turn): void {
  const entry = entryOf(worker, span.request);
  const reason = reasonToRetireAfterForward(rejectionOf(worker, turn.config), entry);
  if (reason) {
    retire(worker, entry, reason, 'after-forward', turn);
    return;
  }
  entry.first = outcome.sampled?.[0];
  cachePages(worker, entry, span.position, spanEnd(span), turn);
  sendPages(worker, entry, span.position, spanEnd(span), turn);
  if (entry.stage === 'in-flight' && turn.config.defences.checksum) {
    turn.queue({ kind: 'checksum', request: entry.request, table: entry.table });
  } else {
    handOverIfDone(worker, entry, turn);
  }
}

/** For a pull, they wait until the whole prompt is ready. */
function sendPages(worker: PrefillWorker, entry: PrefillRequest, from: number, to: number, turn: Turn): void {
  if (turn.config.transfer !== 'pull') pushPages(worker, entry, from, to, turn);
}

export function afterChecksum(worker: PrefillWorker, request: number, outcome: Outcome, turn: Turn): void {
  const entry = entryOf(worker, request);
  entry.checksum = outcome.checksum;
  handOverIfDone(worker, entry, turn);
}

export function afterLanding(worker: PrefillWorker, request: number, turn: Turn): void {
  const entry = worker.requests.get(request);
  if (entry) handOverIfDone(worker, entry, turn);
  else settleIfDrained(worker, request, turn);
}

function handOverIfDone(worker: PrefillWorker, entry: PrefillRequest, turn: Turn): void {
  const { request, first, checksum } = entry;
  if (!first || turn.wire.has(request)) return;
  const { lengthCheck, pageTags } = turn.config.defences;
  const handoff: Handoff = {
    ...first,
    tokens: lengthCheck ? entry.promptTokens : undefined,
    checksum,
    cachedTokens: pageTags === 'on-write' ? entry.cachedTokens : undefined,
  };
  if (turn.config.transfer === 'pull') offerPages(worker, entry, handoff, turn);
  else turn.send(entry.peer, { kind: 'transfer-done', request, ...handoff });
  close(worker, entry, turn);
}
