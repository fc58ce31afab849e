import type { Ledger } from '../audit/ledger';
import type { RequestReport } from '../audit/report';
import { blankReport } from '../audit/report';
import { required } from '../base/required';
import type { Engine } from '../engine/engine';
import { stallOf } from '../engine/stalls';
import type { Backend, KvStore } from '../kv/store';
import type { Model } from '../models/model';
import type { EngineConfig } from '../protocol/config';
import type { TraceStep } from '../protocol/events';
import type { Stall } from '../protocol/stall';
import type { PlannedRequest } from '../scenario/types';
import { Arrivals } from './arrivals';
import type { TimedStep } from './clock';
import type { Clients } from './driver';
import { Driver } from './driver';
import { openPolicy, type PolicySource } from './policy/open';
import type { Schedule } from './schedule';
import { scheduledSteps } from './schedule';

export interface LaneJob {
  config: EngineConfig;
  model: Model;
  requests: readonly PlannedRequest[];
  schedule?: Schedule;
  policy?: PolicySource;
}

export interface LaneObserver extends Pick<Clients, 'onEvent' | 'onPageScores' | 'streamOf'> {
  /** While this is true, clients that are due wait outside the engine. */
  holdsArrivals?(engine: Engine): boolean;
  /** Takes over the pools of a run that has ended, which are otherwise destroyed. */
  keepStore?(store: KvStore): void;
  /** The run waits for a returned promise, and ends if this throws. */
  onStep?(step: TraceStep, state: { engine: Engine; ledger: Ledger }): void | Promise<void>;
}

export interface Served {
  report: RequestReport;
  pieces: string[];
  stall: Stall | null;
  /** The lane's own policy never freed its pages. */
  keepsPages?: true;
}

/** Runs one lane, by its schedule and then by the simulated clock, until nothing more can happen. It keeps no trace. */
export async function runLane(
  { config, model, requests, schedule, policy: written }: LaneJob,
  backend: Backend,
  observer: LaneObserver = {},
): Promise<Served[]> {
  const policy = await openPolicy(written);
  const served = new Map<number, Served>();
  const clients: Clients = {
    callOf: (request) => required(requests[request], 'request'),
    onEnd: (report, pieces) => {
      const { request, status, pair } = report;
      served.set(request, {
        report,
        pieces,
        stall: status === null && pair ? stallOf(driver.engine, request, pair) : null,
      });
    },
    onPageScores: observer.onPageScores,
    onEvent: observer.onEvent,
    streamOf: observer.streamOf,
  };
  const driver: Driver = new Driver(config, model, backend, clients, policy);
  const { engine, clock, audit } = driver;
  const state = { engine, ledger: audit.ledger };
  const arrivals = new Arrivals(requests, config, policy);
  const scheduled = schedule && scheduledSteps(schedule, requests, engine, arrivals);
  const nextStep = (): TimedStep | undefined => {
    const step = scheduled?.next().value;
    return step ? clock.fromNow(step) : clock.earliest(observer.holdsArrivals?.(engine) ? undefined : arrivals.next());
  };
  try {
    for (let next = nextStep(); next; next = nextStep()) {
      const taken = await driver.take(next);
      for (const event of taken.events) {
        if (event.kind === 'arrived') arrivals.noteArrived(event.request);
        if (event.kind === 'answered') arrivals.noteEnded(event.request, taken.atMs);
      }
      await observer.onStep?.(taken, state);
    }
  } catch (error) {
    driver.store.destroy();
    throw error;
  }
  if (observer.keepStore) observer.keepStore(driver.store);
  else driver.store.destroy();
  audit.finish();
  for (const { pool } of policy.shouldRelease ? engine.decodes : [])
    for (const request of pool.holds.keys()) required(served.get(request), 'ended request').keepsPages = true;
  // A client that waits for a stuck request to end never sends its own.
  return requests.map(
    (planned, request) =>
      served.get(request) ?? { report: blankReport({ ...planned, request }), pieces: [], stall: null },
  );
}
