import { Audit, type Customers } from '../audit/audit';
import type { Ledger } from '../audit/ledger';
import { blankReport, type RequestReport } from '../audit/report';
import { required } from '../base/required';
import { createEngine, type Engine, possibleSteps, type Step } from '../engine/engine';
import type { Pools } from '../kv/pools';
import { denseReply } from '../models/copy/reference';
import type { EngineConfig } from '../protocol/config';
import type { TraceStep } from '../protocol/events';
import type { PlannedRequest } from '../scenario/types';
import { Arrivals } from './arrivals';
import { Clock } from './clock';
import { findNamedStep, possibleArrivals } from './schedule';
import { Simulation, type SimulationHooks } from './simulation';

export interface Schedule {
  steps: readonly string[];
  /** Where it stands in the scenario, for errors. */
  field: string;
}

export interface LaneObserver extends Pick<SimulationHooks, 'onAttention'> {
  /** While this is true, clients that are due wait outside the engine. */
  holdsArrivals?(engine: Engine): boolean;
  /** The run waits for a returned promise, and ends if this throws. */
  onStep?(step: TraceStep, state: { engine: Engine; ledger: Ledger }): void | Promise<void>;
}

/** Runs one lane, by its schedule and then by the simulated clock, until nothing more can happen. It keeps no trace. */
export async function runLane(
  config: EngineConfig,
  requests: readonly PlannedRequest[],
  pools: Pools,
  observer: LaneObserver = {},
  schedule?: Schedule,
): Promise<RequestReport[]> {
  const requestAt = (request: number): PlannedRequest => required(requests[request], `request ${request}`);
  const simulation = new Simulation(createEngine(config), pools, requestAt, observer);
  const reports = new Map<number, RequestReport>();
  const audit = new Audit(config, customersOf(requestAt), (report) => reports.set(report.request, report));
  const state = { engine: simulation.engine, ledger: audit.ledger };
  const arrivals = new Arrivals(requests);
  const clock = new Clock(config, (request) => requestAt(request).faults);

  const nextStep = (taken: number): Step | undefined => {
    const possible = possibleSteps(simulation.engine);
    const name = schedule?.steps[taken];
    if (!schedule || name === undefined) {
      return clock.advance(possible, observer.holdsArrivals?.(simulation.engine) ? undefined : arrivals.next());
    }
    const waiting = requests.flatMap((_, request) =>
      arrivals.hasArrived(request) ? [] : possibleArrivals(requests, request),
    );
    const step = findNamedStep(name, [...possible, ...waiting], requests, `${schedule.field}[${taken}]`);
    clock.force(step);
    return step;
  };

  for (let taken = 0; ; taken++) {
    const step = nextStep(taken);
    if (!step) break;
    const events = await simulation.take(step);
    clock.charge(events);
    for (const event of events) {
      audit.observe(event, clock.nowMs);
      if (event.kind === 'arrived') arrivals.noteArrived(event.request);
      if (event.kind === 'answered') arrivals.noteEnded(event.request, clock.nowMs);
    }
    await observer.onStep?.({ atMs: clock.nowMs, events }, state);
  }
  audit.finish();
  // A request that waited behind a stuck one never arrived, and is stuck too.
  return requests.map((request, index) => reports.get(index) ?? blankReport(index, request.promptTokens));
}

/** Lanes send the same prompts, so each reference answer is worked out once. */
const healthyReplies = new WeakMap<PlannedRequest, number[]>();

function customersOf(requestAt: (request: number) => PlannedRequest): Customers {
  return {
    tenantOf: (request) => requestAt(request).tenant,
    healthyReply(request, count) {
      const planned = requestAt(request);
      const known = healthyReplies.get(planned);
      const reply = known && known.length >= count ? known : denseReply(planned.tokens, count);
      healthyReplies.set(planned, reply);
      return reply;
    },
  };
}
