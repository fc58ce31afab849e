import { Audit, type Customers } from '../audit/audit';
import type { Ledger } from '../audit/ledger';
import { blankReport, type RequestReport } from '../audit/report';
import type { EngineConfig } from '../engine/config';
import { type Engine, possibleSteps } from '../engine/engine';
import type { Pools } from '../kv/pools';
import { denseReply } from '../model/reference';
import type { PlannedRequest } from '../scenario/types';
import type { TraceStep } from '../trace/events';
import { required } from '../trace/required';
import { Arrivals } from './arrivals';
import { Clock } from './clock';
import { type AttentionListener, Simulation } from './simulation';

export interface LaneObserver {
  /** The run waits for a returned promise, and ends if this throws. */
  onStep?(step: TraceStep, state: { engine: Engine; ledger: Ledger }): void | Promise<void>;
  onAttention?: AttentionListener;
}

/** Runs one lane by the simulated clock until nothing more can happen. It keeps no trace. */
export async function runLane(
  config: EngineConfig,
  requests: readonly PlannedRequest[],
  pools: Pools,
  observer: LaneObserver = {},
): Promise<RequestReport[]> {
  const requestAt = (request: number): PlannedRequest => required(requests[request], `request ${request}`);
  const simulation = new Simulation(config, pools, requestAt, observer.onAttention);
  const reports = new Map<number, RequestReport>();
  const audit = new Audit(config, customersOf(requestAt), (report) => reports.set(report.request, report));
  const state = { engine: simulation.engine, ledger: audit.ledger };
  const arrivals = new Arrivals(requests);
  const clock = new Clock(config);

  for (;;) {
    const step = clock.advance(possibleSteps(simulation.engine), arrivals.next());
    if (!step) break;
    const events = await simulation.take(step);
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
