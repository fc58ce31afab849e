import { required } from '../base/required';
import type { Step } from '../engine/steps';
import type { FaultKind } from '../protocol/faults';
import type { PlannedRequest } from '../scenario/types';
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

  constructor(private readonly requests: readonly PlannedRequest[]) {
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
  }

  noteEnded(request: number, atMs: number): void {
    this.ended.add(request);
    while (this.ended.delete(this.firstOpen)) {
      this.arrived.delete(this.firstOpen++);
      this.firstOpenSinceMs = atMs + PAUSE_MS;
    }
  }

  private arrival(request: number, dueMs: number): TimedStep {
    return { step: arrivalOf(this.requests, request), dueMs };
  }
}

/** Faults that are no step of their own. Whether they strike is settled when the request arrives. */
const STANDING_FAULTS: readonly FaultKind[] = ['prefill-rejects', 'lose-transfer', 'lose-drain-ack'];

export function arrivalOf(requests: readonly PlannedRequest[], request: number): Step & { kind: 'arrive' } {
  const { promptTokens, maxTokens, faults } = required(requests[request], 'request');
  return { kind: 'arrive', spec: { request, promptTokens, maxTokens }, faults: faults.map(({ kind }) => kind) };
}

/** An arrival with all its faults, then spared each subset of its standing ones. */
export function possibleArrivals(requests: readonly PlannedRequest[], request: number): Step[] {
  const arrivals = [arrivalOf(requests, request)];
  for (const spared of STANDING_FAULTS.filter((kind) => arrivals[0]?.faults.includes(kind))) {
    arrivals.push(
      ...arrivals.map((arrival) => ({ ...arrival, faults: arrival.faults.filter((kind) => kind !== spared) })),
    );
  }
  return arrivals;
}
