// One lane of a replay. It keeps nothing of a request that ended well, so memory does not grow with the trace.
import type { RequestReport } from '../../audit/report';
import { remembered, sum } from '../../base/collections';
import type { Engine } from '../../engine/engine';
import { queueBetween } from '../../engine/message-queues';
import { symbolicBackend } from '../../kv/host/store';
import { copyModel } from '../../models/copy/model';
import { type EngineConfig, NO_DEFENCES } from '../../protocol/config';
import { workersOf } from '../../protocol/fleet';
import { VERDICTS, type Verdict } from '../../protocol/verdicts';
import type { Role } from '../../protocol/workers';
import { arrivalOf } from '../../run/arrivals';
import type { TimedStep } from '../../run/clock';
import { type Call, Driver } from '../../run/driver';
import { USUAL_CHUNK_TOKENS } from '../../scenario/limits';
import { type ReplayFleet, sizesAtRisk } from './fleet';
import type { TracedRequest } from './read/file';
import { routesOf } from './routes';

/** Decode admits in order, so a queue longer than this can wait outside it, where it costs no time to scan. */
const MAX_WAITING = 32;
/** Decode writes up to this many tokens a step, which saves most of the time. A reply still ends at its own length. */
const STEP_TOKENS = 32;
const UNPINNED = -1;

export type LaneName = 'buggy' | 'fixed';

/** All that the engine needs of a trace, by request, in a form that is cheap to send to a thread. */
export type Load = Record<'atMs' | 'tenant' | 'promptTokens' | 'maxTokens' | Role, ArrayLike<number>>;

/** A response whose attention read other tenants' slots. Both fields are indexes into the traffic's requests. */
export interface Exposure {
  request: number;
  read: number[];
}

export interface ReplayedLane {
  name: LaneName;
  verdicts: Record<Verdict, number>;
  exposures: Exposure[];
  garbled: number[];
  /** The longest that any request waited for its first token, in simulated time. */
  longestWaitMs: number;
}

export function loadOf(requests: readonly TracedRequest[], fleet: ReplayFleet): Load {
  const routeOf = routesOf(fleet, requests);
  const tenants = new Map<string, number>();
  const column = (pick: (request: TracedRequest, index: number) => number): Int32Array =>
    new Int32Array(requests.length).map((_, index) => pick(requests[index] as TracedRequest, index));
  const pins = (role: Role): Int32Array =>
    column((request, index) => {
      const among = routeOf(request)[role];
      return among.length === fleet.workers[role].length ? UNPINNED : (among[index % among.length] as number);
    });
  return {
    atMs: new Float64Array(requests.length).map((_, index) => requests[index]?.at ?? 0),
    tenant: column(({ tenant }) => remembered(tenants, tenant, () => tenants.size)),
    promptTokens: column(({ promptTokens }) => promptTokens),
    maxTokens: column(({ maxTokens }) => maxTokens),
    prefill: pins('prefill'),
    decode: pins('decode'),
  };
}

/** SGLang's rules are left out: a length that hangs would block its worker for good, and hide all that follows. */
function configOf(name: LaneName, fleet: ReplayFleet): EngineConfig {
  const workers = (role: Role) =>
    fleet.workers[role].map(({ poolTokens, rejection }) => ({ poolTokens, ...(name === 'buggy' && { rejection }) }));
  const sizes = { ...sizesAtRisk(fleet), prefillWorkers: workers('prefill'), decodeWorkers: workers('decode') };
  return {
    ...sizes,
    workers: workersOf(sizes),
    routing: fleet.scenario?.routing,
    chunkTokens: USUAL_CHUNK_TOKENS,
    rejection: 'at-admission',
    defences: NO_DEFENCES,
    maxStepTokens: STEP_TOKENS,
  };
}

const NO_TEXT = { stop: [], faults: [], tokens: new Uint16Array(), typed: { position: 0, count: 0 } };

/** `onAnswer` may return a promise to wait for, and may throw to cancel. */
export async function replayLane(
  name: LaneName,
  load: Load,
  fleet: ReplayFleet,
  onAnswer?: () => void | Promise<void>,
): Promise<ReplayedLane> {
  const config = configOf(name, fleet);
  const verdicts = Object.fromEntries(VERDICTS.map((verdict) => [verdict, 0])) as Record<Verdict, number>;
  const lane: ReplayedLane = { name, verdicts, exposures: [], garbled: [], longestWaitMs: 0 };
  const calls: Call[] = [];
  const callOf = (request: number): Call => {
    const tenant = load.tenant[request] as number;
    calls[tenant] ??= { tenant: String(tenant), ...NO_TEXT };
    return calls[tenant];
  };
  const driver = new Driver(config, copyModel, symbolicBackend, {
    callOf,
    onEnd: (report) => tally(lane, report, load),
  });
  let arrived = 0;
  let arrival = arrivalAt(arrived, load, config);
  const nextStep = () => driver.clock.earliest(waitingIn(driver.engine) >= MAX_WAITING ? undefined : arrival);
  try {
    for (let next = nextStep(); next; next = nextStep()) {
      const { events } = await driver.take(next);
      if (next === arrival) arrival = arrivalAt(++arrived, load, config);
      if (onAnswer && events.some(({ kind }) => kind === 'answered')) await onAnswer();
    }
  } finally {
    driver.store.destroy();
  }
  driver.audit.finish();
  verdicts.unsent += load.atMs.length - arrived;
  lane.exposures.sort((a, b) => a.request - b.request);
  lane.garbled.sort((a, b) => a - b);
  return lane;
}

function arrivalAt(request: number, load: Load, config: EngineConfig): TimedStep | undefined {
  const dueMs = load.atMs[request];
  if (dueMs === undefined) return undefined;
  const pin = (role: Role): number | undefined => (load[role][request] === UNPINNED ? undefined : load[role][request]);
  const arriving = {
    tenant: '',
    tokens: NO_TEXT.tokens,
    faults: NO_TEXT.faults,
    promptTokens: load.promptTokens[request] as number,
    maxTokens: load.maxTokens[request] as number,
    prefillWorker: pin('prefill'),
    decodeWorker: pin('decode'),
  };
  return { step: arrivalOf(request, arriving, config), dueMs };
}

function waitingIn({ decodes, messageQueues }: Engine): number {
  return sum(
    decodes.map(
      ({ id, preallocQueue }) =>
        preallocQueue.length + (queueBetween(messageQueues, 'router', id)?.messages.length ?? 0),
    ),
  );
}

function tally(
  lane: ReplayedLane,
  { request, verdict, exposedRequests, firstTokenMs }: RequestReport,
  load: Load,
): void {
  lane.verdicts[verdict]++;
  if (verdict === 'exposed') lane.exposures.push({ request, read: exposedRequests });
  if (verdict === 'garbled') lane.garbled.push(request);
  lane.longestWaitMs = Math.max(lane.longestWaitMs, (firstTokenMs ?? 0) - (load.atMs[request] ?? 0));
}
