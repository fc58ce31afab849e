import { remembered } from '../base/collections';
import { required } from '../base/required';
import type { Step } from '../engine/engine';
import type { OwnPolicy } from '../engine/policy';
import type { EngineConfig } from '../protocol/config';
import type { FaultKind } from '../protocol/faults';
import type { PlannedRequest } from '../scenario/types';
import { type Keyed, keysFor } from './cache-keys';
import type { TimedStep } from './clock';

/** Lets the workers tidy up after one request before the next that waited for it. */
const PAUSE_MS = 10;

/** Knows which client calls next. */
export class Arrivals {
  /** Requests with a time of their own, latest first. */
  private readonly timed: number[];
  private readonly arrived = new Set<number>();
  private readonly ended = new Set<number>();
  /** Every request before this one has ended. */
  private firstOpen = 0;
  private firstOpenSinceMs = 0;

  /** The step of each request that may be next. Its keys are worked out once. */
  private readonly steps = new Map<number, Step>();

  constructor(
    private readonly requests: readonly PlannedRequest[],
    private readonly config: EngineConfig,
    readonly policy: OwnPolicy = {},
  ) {
    const timeOf = (request: number): number => requests[request]?.at ?? 0;
    this.timed = requests
      .flatMap((request, index) => (request.at === undefined ? [] : [index]))
      .sort((a, b) => timeOf(b) - timeOf(a) || b - a);
  }

  next(): TimedStep | undefined {
    while (this.hasArrived(this.timed.at(-1) ?? Number.NaN)) this.timed.pop();
    const timed = this.timed.at(-1);
    const byTime = timed === undefined ? undefined : this.arrival(timed, this.requests[timed]?.at ?? 0);
    const waiting = this.requests[this.firstOpen];
    if (!waiting || waiting.at !== undefined || this.hasArrived(this.firstOpen)) return byTime;
    return byTime && byTime.dueMs < this.firstOpenSinceMs
      ? byTime
      : this.arrival(this.firstOpen, this.firstOpenSinceMs);
  }

  hasArrived(request: number): boolean {
    return request < this.firstOpen || this.arrived.has(request);
  }

  noteArrived(request: number): void {
    this.arrived.add(request);
    this.steps.delete(request);
  }

  noteEnded(request: number, atMs: number): void {
    this.ended.add(request);
    while (this.ended.delete(this.firstOpen)) {
      this.arrived.delete(this.firstOpen++);
      this.firstOpenSinceMs = atMs + PAUSE_MS;
    }
  }

  private arrival(request: number, dueMs: number): TimedStep {
    const make = (): Step => arrivalOf(request, required(this.requests[request], 'request'), this.config, this.policy);
    return { step: remembered(this.steps, request, make), dueMs };
  }
}

/** Faults that are no step of their own. Whether they strike is settled when the request arrives. */
const STANDING_FAULTS: readonly FaultKind[] = [
  'prefill-rejects',
  'lose-transfer',
  'lose-drain-ack',
  'partial-transfer',
  'register-early',
  'lose',
];

type Arriving = Keyed &
  Pick<PlannedRequest, 'promptTokens' | 'maxTokens' | 'faults' | 'prefillWorker' | 'decodeWorker'>;

export function arrivalOf(
  request: number,
  arriving: Arriving,
  config: EngineConfig,
  policy?: OwnPolicy,
): Step & { kind: 'arrive' } {
  const { promptTokens, maxTokens, faults, prefillWorker, decodeWorker } = arriving;
  return {
    kind: 'arrive',
    spec: { request, promptTokens, maxTokens },
    placement: { pins: { prefill: prefillWorker, decode: decodeWorker }, ...keysFor(arriving, config, policy) },
    faults: [...new Set(faults.map(({ kind }) => kind))],
    losses: faults.filter((fault) => fault.kind === 'lose'),
  };
}

/** An arrival with all its faults, then spared each subset of its standing ones. */
export function possibleArrivals(
  requests: readonly PlannedRequest[],
  request: number,
  config: EngineConfig,
  policy: OwnPolicy,
): Step[] {
  const arrivals = [arrivalOf(request, required(requests[request], 'request'), config, policy)];
  for (const spared of STANDING_FAULTS.filter((kind) => arrivals[0]?.faults.includes(kind))) {
    arrivals.push(
      ...arrivals.map((arrival) => ({ ...arrival, faults: arrival.faults.filter((kind) => kind !== spared) })),
    );
  }
  return arrivals;
}
