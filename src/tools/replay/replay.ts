import type { RequestReport } from '../../audit/report';
import { sum } from '../../base/collections';
import { inputError } from '../../base/errors';
import { count } from '../../base/format';
import type { Engine } from '../../engine/engine';
import { linkBetween } from '../../engine/links';
import { symbolicBackend } from '../../kv/host/store';
import { copyModel } from '../../models/copy/model';
import type { Deployment, EngineConfig } from '../../protocol/config';
import { NO_DEFENCES, poolPages } from '../../protocol/config';
import { workersOf } from '../../protocol/fleet';
import type { Verdict } from '../../protocol/verdicts';
import { VERDICTS } from '../../protocol/verdicts';
import { ROLES } from '../../protocol/workers';
import { runLane } from '../../run/lane';
import { checkAgainst, object, oneOf, whole } from '../../scenario/fields';
import { LIMITS, PAGE_SIZES, USUAL_CHUNK_TOKENS } from '../../scenario/limits';
import type { PlannedRequest } from '../../scenario/types';
import type { TrafficTrace } from './traffic';

export type ReplaySizes = Omit<Deployment, 'chunkTokens'>;

const MAX_POOL_PAGES = 2 ** 22;
/** Decode admits in order, so a queue longer than this can wait outside it, where it costs no time to scan. */
const MAX_WAITING = 32;

/** Decode writes up to this many tokens a step, which saves most of the time. A reply still ends at its own length. */
const STEP_TOKENS = 32;

const ENGINES = { buggy: 'placeholder', fixed: 'at-admission' } as const;

/** A response whose attention read other tenants' slots. Both fields are indexes into the traffic's requests. */
export interface Exposure {
  request: number;
  read: number[];
}

export interface ReplayedLane {
  name: string;
  verdicts: Record<Verdict, number>;
  exposures: Exposure[];
  /** The longest that any request waited for its first token, in simulated time. */
  longestWaitMs: number;
}

export interface Replay {
  sizes: ReplaySizes;
  traffic: TrafficTrace;
  lanes: ReplayedLane[];
}

const poolTokens = whole(LIMITS.minPoolTokens, LIMITS.realPoolTokens);
const sizesSchema = object({
  contextTokens: whole(LIMITS.minPoolTokens, LIMITS.contextTokens),
  prefillPoolTokens: poolTokens,
  decodePoolTokens: poolTokens,
  pageTokens: oneOf(PAGE_SIZES),
});

export function checkSizes(value: unknown): ReplaySizes {
  const sizes = checkAgainst(sizesSchema, value);
  for (const role of ROLES) {
    const pages = poolPages(sizes, role);
    if (pages < 1 || pages > MAX_POOL_PAGES) {
      throw inputError(
        `The ${role} pool has ${count(pages)} pages, and must have 1 to ${count(MAX_POOL_PAGES)}. Change its size or the page size.`,
      );
    }
  }
  return sizes;
}

const NOWHERE = { position: 0, count: 0 };
const NO_TEXT = { stop: [], faults: [], tokens: new Uint16Array(), filler: NOWHERE, typed: NOWHERE };

/** `onProgress` may return a promise to wait for, and may throw to cancel. */
export async function replay(
  traffic: TrafficTrace,
  sizes: ReplaySizes,
  onProgress?: (fraction: number) => void | Promise<void>,
): Promise<Replay> {
  let answered = 0;
  const onAnswer = onProgress && (() => onProgress(++answered / (2 * traffic.requests.length)));
  const lanes = [
    await replayLane('buggy', traffic, sizes, onAnswer),
    await replayLane('fixed', traffic, sizes, onAnswer),
  ];
  return { sizes, traffic, lanes };
}

export async function replayLane(
  name: keyof typeof ENGINES,
  traffic: TrafficTrace,
  sizes: ReplaySizes,
  onAnswer?: () => void | Promise<void>,
): Promise<ReplayedLane> {
  const requests = traffic.requests.map(
    ({ tenant, at, promptTokens, maxTokens }): PlannedRequest => ({
      id: '',
      tenant,
      at,
      promptTokens,
      maxTokens,
      ...NO_TEXT,
    }),
  );
  const config: EngineConfig = {
    ...sizes,
    workers: workersOf(sizes),
    chunkTokens: USUAL_CHUNK_TOKENS,
    rejection: ENGINES[name],
    defences: NO_DEFENCES,
    maxStepTokens: STEP_TOKENS,
  };
  const served = await runLane({ config, model: copyModel, requests }, symbolicBackend, {
    holdsArrivals: (engine) => waitingFor(engine) >= MAX_WAITING,
    onStep: onAnswer && (({ events }) => (events.some(({ kind }) => kind === 'answered') ? onAnswer() : undefined)),
  });
  return {
    name,
    ...tally(
      served.map(({ report }) => report),
      traffic,
    ),
  };
}

function waitingFor({ decodes, links }: Engine): number {
  return sum(
    decodes.map(
      ({ id, preallocation }) => preallocation.length + (linkBetween(links, 'router', id)?.queue.length ?? 0),
    ),
  );
}

function tally(reports: RequestReport[], { requests }: TrafficTrace): Omit<ReplayedLane, 'name'> {
  const verdicts = Object.fromEntries(VERDICTS.map((verdict) => [verdict, 0])) as Record<Verdict, number>;
  const exposures: Exposure[] = [];
  let longestWaitMs = 0;
  for (const { request, verdict, exposedRequests, firstTokenMs } of reports) {
    verdicts[verdict]++;
    if (verdict === 'exposed') exposures.push({ request, read: exposedRequests });
    longestWaitMs = Math.max(longestWaitMs, (firstTokenMs ?? 0) - (requests[request]?.at ?? 0));
  }
  return { verdicts, exposures, longestWaitMs };
}
