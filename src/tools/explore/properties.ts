// What must hold in every order of events. These read the ledger, which is built from events alone.

import type { PoolLedger } from '../../audit/ledger';
import { poolById, poolOf } from '../../audit/ledger';
import { badReads, wordsReused } from '../../audit/reads';
import { record } from '../../audit/record';
import { sum } from '../../base/collections';
import { plural } from '../../base/format';
import { required } from '../../base/required';
import { type Step, workersIn } from '../../engine/engine';
import type { HostTier } from '../../engine/host-tier';
import type { PagePool } from '../../engine/page-pool';
import type { OwnPolicy } from '../../engine/policy';
import { hasBug } from '../../protocol/bugs';
import { type EngineConfig, limitFor } from '../../protocol/config';
import type { EventOf, TraceEvent } from '../../protocol/events';
import { FAULT_TIMINGS, type FaultKind } from '../../protocol/faults';
import { HOST_POOL, legOf } from '../../protocol/fleet';
import { spanEnd } from '../../protocol/operations';
import { countPages, fromRanges, type PageRange } from '../../protocol/pages';
import type { WorkerId } from '../../protocol/workers';
import type { PlannedRequest } from '../../scenario/types';
import { describeMixUp } from '../../text/extras';
import type { PartyState } from './shapes';
import type { Evidence, World } from './world';

export const PROPERTIES = [
  'No request that a client is waiting for reads a slot not written for it.',
  'No 200 answers only part of its prompt.',
  'Every page comes back, and none is held twice. Only the prefix cache may share one.',
  'No request reuses what another tenant’s prompt left in the cache.',
  'Every request ends with one answer, and every worker then forgets it.',
  'No policy turns away a request that has nothing wrong with it.',
];

const THE_CACHE = -1;

export interface Violation {
  kind:
    | 'cross-tenant-read'
    | 'unwritten-read'
    | 'partial-prompt'
    | 'prefix-revealed'
    | 'page-held-twice'
    | 'page-lost'
    | 'no-answer'
    | 'two-answers'
    | 'request-kept'
    | 'healthy-refused';
  message: string;
}

/** What a turn shows that the search's bounds could hide. */
export interface Doubts {
  /**
   * A request's decode pages were not its own alone: they were freed under it, written to after it gave them up, or read
   * though its transfer never filled them. Whether that does harm depends on who has which page, and so on how long replies are.
   * Where this never happens, a longer reply only takes more pages that are its own, and makes others wait.
   */
  pagesShared?: true;
  /** This request was given a first token that prefill chose from only part of its prompt. */
  partialFirstToken?: number;
}

export interface Judgement {
  /** The worst that the turn did. */
  violation: Violation | undefined;
  doubts: Doubts | undefined;
}

interface Lane {
  config: EngineConfig;
  requests: readonly PlannedRequest[];
  policy: OwnPolicy;
}

/** Adds one party's turn to the evidence, and judges it. `party` and `host` are the states afterwards. */
export function checkTurn(
  evidence: Evidence,
  events: TraceEvent[],
  party: PartyState,
  host: HostTier,
  lane: Lane,
): Judgement {
  const found: (Violation | undefined)[] = [];
  let doubts: Doubts | undefined;
  for (const event of events) {
    const doubt = doubtOf(evidence, event, lane.config);
    doubts = doubt ? { ...doubts, ...doubt } : doubts;
    record(evidence.ledger, event);
    found.push(...checkEvent(evidence, event, lane));
  }
  if (party.role !== 'router') found.push(checkOwnership(party.pool, poolOf(evidence.ledger, party.id)));
  const onHost = evidence.ledger.pools.get(HOST_POOL);
  if (onHost) found.push(checkOwnership({ id: HOST_POOL, allocator: host.allocator }, onHost));
  return {
    violation: found.find((violation) => violation?.kind === 'cross-tenant-read') ?? found.find(Boolean),
    doubts,
  };
}

function checkEvent(
  evidence: Evidence,
  event: TraceEvent,
  { config, requests, policy }: Lane,
): (Violation | undefined)[] {
  const { answers, partial, lostPages } = evidence;
  const isWaiting = (request: number): boolean => answers[request] === 0;
  const read = (worker: WorkerId, request: number, length: number, promptTokens: number): Violation | undefined => {
    if (!isWaiting(request)) return undefined;
    if (promptTokens < required(requests[request], 'request').promptTokens) partial.set(request, true);
    return checkRead(evidence, worker, request, length, requests);
  };
  switch (event.kind) {
    case 'arrived':
      answers[event.request] = 0;
      evidence.placed.push(event.pair);
      return [];
    case 'reused': {
      if (!isWaiting(event.request)) return [];
      // A wrong key is wrong even where a canary would catch it. Only `register-early` makes a right one give a bad hit.
      const judgesKeys = policy.cacheKey && !requests.some((each) => hasFault(each, 'register-early'));
      const length = judgesKeys ? countPages(event.pages) * config.pageTokens : 0;
      return [
        checkRead(evidence, event.worker, event.request, length, requests),
        checkHit(evidence, event.worker, event.request, requests),
      ];
    }
    case 'loaded':
      return isWaiting(event.request) ? [checkHit(evidence, event.worker, event.request, requests)] : [];
    case 'prefilled':
      if (event.last) return [read(event.worker, event.request, spanEnd(event), spanEnd(event))];
      // A load can land between two chunks, and hide from the last what the first has read.
      return hasBug(config, 'load-not-awaited') && isWaiting(event.request)
        ? [checkRead(evidence, event.worker, event.request, spanEnd(event), requests)]
        : [];
    case 'lost':
      if (isWaiting(event.request) && legOf(event) === 'handoff') lostPages.set(event.request, true);
      return [];
    case 'decoded':
      // A reply's first step writes at the end of the prompt, as decode sees it.
      return event.requests.map((request, index) => {
        const position = event.positions[index] as number;
        return read(event.worker, request, position + event.count, position);
      });
    case 'answered':
      return [checkAnswer(evidence, event, required(requests[event.request], 'request'), config)];
    default:
      return [];
  }
}

function checkAnswer(
  { answers, partial, lostPages }: Evidence,
  { request, status, error }: EventOf<'answered'>,
  { id, tenant, promptTokens }: PlannedRequest,
  config: EngineConfig,
): Violation | undefined {
  const [wasAnswered, wasPartial] = [answers[request] === 1, partial.delete(request)];
  answers[request] = 1;
  lostPages.delete(request);
  if (wasAnswered) return { kind: 'two-answers', message: `${id} is answered twice.` };
  const mayBeCut =
    config.defences.autoTruncate &&
    config.workers.some(
      ({ poolPages }) => promptTokens > limitFor(config.contextTokens, poolPages * config.pageTokens),
    );
  const isFalseAlarm = error?.code === 'caught' && error.by === 'lengthCheck' && !wasPartial && !mayBeCut;
  if (error?.code === 'declined' || isFalseAlarm)
    return {
      kind: 'healthy-refused',
      message: `${id} (${tenant}) has nothing wrong with it, and is turned away with a 500.`,
    };
  const message = `${id} (${tenant}) gets a 200 that answers only part of its prompt.`;
  return wasPartial && status === 200 ? { kind: 'partial-prompt', message } : undefined;
}

function doubtOf(
  { ledger, partial, lostPages }: Evidence,
  event: TraceEvent,
  config: EngineConfig,
): Doubts | undefined {
  if (event.kind === 'started' && partial.has(event.request)) return { partialFirstToken: event.request };
  const isShared =
    event.kind === 'misfreed' ||
    (event.kind === 'queued' && (event.work === 'zeroing' || hasBug(config, 'step-not-awaited'))) ||
    (event.kind === 'decoded' && event.requests.some((request) => lostPages.has(request))) ||
    (event.kind === 'landed' &&
      legOf(event) === 'handoff' &&
      fromRanges(event.target).some((page) => !poolById(ledger, event.to).holders.at(page)?.includes(event.request)));
  return isShared ? { pagesShared: true } : undefined;
}

function checkRead(
  evidence: Evidence,
  worker: WorkerId,
  request: number,
  length: number,
  requests: readonly PlannedRequest[],
): Violation | undefined {
  const { slots, origins, mixUp } = badReads(evidence.ledger, worker, request, length);
  if (slots === 0) return undefined;
  const reader = requests[request];
  const strangers = [...origins]
    .flatMap((origin) => requests[origin] ?? [])
    .filter(({ tenant }) => tenant !== reader?.tenant);
  const message = `${reader?.id} (${reader?.tenant}) reads ${plural(slots, 'slot')} not written for it`;
  const cause = mixUp ? ` They were ${describeMixUp(mixUp)}.` : '';
  if (strangers.length === 0) return { kind: 'unwritten-read', message: `${message}.${cause}` };
  const owners = strangers.map(({ id, tenant }) => `${id} (${tenant})`).join(' and ');
  return { kind: 'cross-tenant-read', message: `${message}, with tokens of ${owners} among them.${cause}` };
}

/** A sound hit is no bad read. But on another tenant's words, its speed tells what they sent. */
function checkHit(
  { ledger }: Evidence,
  worker: WorkerId,
  request: number,
  requests: readonly PlannedRequest[],
): Violation | undefined {
  const requestAt = (index: number): PlannedRequest => required(requests[index], 'request');
  const { id, tenant } = requestAt(request);
  const writers = wordsReused(ledger, worker, request, (writer) => requestAt(writer).typed);
  const owner = writers.map(requestAt).find((writer) => writer.tenant !== tenant);
  const message = `${id} (${tenant}) reuses the cached prefix of ${owner?.id} (${owner?.tenant}), so its speed tells what they sent.`;
  return owner && { kind: 'prefix-revealed', message };
}

/** Each page must be in exactly one place: with the allocator, in the cache, or with one request. */
function checkOwnership(
  { id, allocator }: Pick<PagePool, 'id' | 'allocator'>,
  { holders, cached, pages }: PoolLedger,
): Violation | undefined {
  const owners = holders.copy();
  for (const { start, end } of cached.runs()) owners.set(start, end, [THE_CACHE]);
  const held = owners.runs().flatMap(({ start, end, value }) => value.map((): PageRange => [start, end - start]));
  const claims = [...allocator.free, ...allocator.released, ...held, [pages, 0] as const].sort((a, b) => a[0] - b[0]);
  let page = 0;
  for (const [first, count] of claims) {
    if (first > page) return { kind: 'page-lost', message: `Page ${page} of the ${id} pool is neither free nor held.` };
    if (first < page)
      return {
        kind: 'page-held-twice',
        message: `Page ${first} of the ${id} pool is held, or free to be given out, twice.`,
      };
    page += count;
  }
  return undefined;
}

/** Faults may never strike and clients may never call, so a world with only those ahead must be in order. */
export function checkIfAtRest(
  { evidence: { answers, ledger }, engine }: World,
  possible: readonly Step[],
  requests: readonly PlannedRequest[],
): Violation | undefined {
  if (possible.some((step) => !OPTIONAL_STEPS.includes(step.kind))) return undefined;
  const unanswered = requests[answers.indexOf(0)];
  if (unanswered)
    return { kind: 'no-answer', message: `${unanswered.id} has no answer, and nothing more has to happen.` };
  for (const [id, { holders }] of ledger.pools) {
    const held = holders.runs();
    const holder = requests[held[0]?.value[0] ?? -1];
    if (!holder) continue;
    const pages = sum(held.map(({ start, end }) => end - start));
    return {
      kind: 'page-lost',
      message: `${holder.id} has ended, and ${plural(pages, `${id} page`)} will never be freed.`,
    };
  }
  for (const worker of workersIn(engine)) {
    // A worker cannot forget a request whose "cancel" was lost.
    const kept = requests.find((each, request) => worker.requests.has(request) && !hasFault(each, 'lose'));
    if (kept)
      return { kind: 'request-kept', message: `${kept.id} has ended, and ${worker.id} will wait on it for ever.` };
  }
  return undefined;
}

function hasFault({ faults }: PlannedRequest, kind: FaultKind): boolean {
  return faults.some((fault) => fault.kind === kind);
}

/** A client need not call, and a fault that is a step of its own need not strike. Those are the faults with an `afterMs`. */
export const OPTIONAL_STEPS: readonly string[] = [
  'arrive',
  ...Object.entries(FAULT_TIMINGS).flatMap(([kind, timing]) => ('afterMs' in timing ? kind : [])),
];
