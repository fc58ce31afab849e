import TinyQueue from 'tinyqueue';
import type { Engine } from '../engine/engine';
import type { Step } from '../engine/steps';
import { PRECEDENCE, partyOf, queueSteps, requestSteps } from '../engine/steps';
import type { TraceEvent } from '../protocol/events';
import type { Fault } from '../protocol/faults';
import { durationMs, POOL_BYTES_PER_MS } from './durations';

export interface TimedStep {
  step: Step;
  dueMs: number;
}

/** A step of one request, which waits in the heap until it is taken or can no longer happen. */
interface Timer extends TimedStep {
  key: string;
  /** Settles ties between steps of one kind: the older request first, then its faults as listed. */
  order: [ticket: number, index: number];
  live: boolean;
}

/** Gives each step a time, counted from when it first became possible, and picks the earliest. */
export class Clock {
  nowMs = 0;
  private queueHeads = new Map<string, number>();
  /** Thousands of requests may have a timer each, so only those that a step has changed are looked at again. */
  private readonly changed = new Set<number>();
  private readonly requests = new Map<number, { ticket: number; timers: Timer[] }>();
  private readonly heap = new TinyQueue<Timer>(
    [],
    (a, b) => compare(a, b) || a.order[0] - b.order[0] || a.order[1] - b.order[1],
  );
  private tickets = 0;
  private spentBytes = 0;

  constructor(
    private readonly engine: Engine,
    private readonly faultsOf: (request: number) => readonly Fault[],
  ) {}

  /** Undefined when nothing more can happen. */
  earliest(arrival: TimedStep | undefined): TimedStep | undefined {
    for (const request of this.changed) this.resetTimers(request);
    this.changed.clear();
    while (this.heap.peek()?.live === false) this.heap.pop();
    let next: TimedStep | undefined = this.heap.peek();
    const queueHeads = new Map<string, number>();
    for (const step of queueSteps(this.engine)) {
      const key = keyOf(step);
      const timed = { step, dueMs: this.queueHeads.get(key) ?? this.fromNow(step).dueMs };
      queueHeads.set(key, timed.dueMs);
      if (!next || compare(timed, next) < 0) next = timed;
    }
    this.queueHeads = queueHeads;
    return arrival && (!next || arrival.dueMs < next.dueMs) ? arrival : next;
  }

  fromNow(step: Step): TimedStep {
    return { step, dueMs: this.nowMs + durationMs(step, this.engine.config, this.faultsOf) };
  }

  /** Moves to the end of a step that has been taken, which is later by the time that its defences took. */
  pass({ step, dueMs }: TimedStep, events: readonly TraceEvent[]): void {
    const key = keyOf(step);
    this.queueHeads.delete(key);
    for (const timer of ('request' in step && this.requests.get(step.request)?.timers) || [])
      timer.live &&= timer.key !== key;
    this.nowMs = Math.max(this.nowMs, dueMs);
    for (const event of events) {
      if (event.kind === 'spent') this.charge(event.bytes);
      if (event.kind === 'arrived') this.requests.set(event.request, { ticket: this.tickets++, timers: [] });
      if ('request' in event) this.changed.add(event.request);
    }
  }

  /** For a request that has no step left. */
  forget(request: number): void {
    for (const timer of this.requests.get(request)?.timers ?? []) timer.live = false;
    this.requests.delete(request);
  }

  /** Times stay whole, so that lanes keep in step. What is less than a millisecond is carried to the next charge. */
  private charge(bytes: number): void {
    const chargedMs = Math.round(this.spentBytes / POOL_BYTES_PER_MS);
    this.spentBytes += bytes;
    this.nowMs += Math.round(this.spentBytes / POOL_BYTES_PER_MS) - chargedMs;
  }

  private resetTimers(request: number): void {
    const known = this.requests.get(request);
    if (!known) return;
    const before = known.timers;
    known.timers = requestSteps(this.engine, request).map((step) => {
      const key = keyOf(step);
      const running = before.find((timer) => timer.live && timer.key === key);
      if (running) return running;
      const index = this.faultsOf(request).findIndex(({ kind }) => kind === step.kind);
      const timer: Timer = { ...this.fromNow(step), key, order: [known.ticket, index], live: true };
      this.heap.push(timer);
      return timer;
    });
    for (const timer of before) timer.live &&= known.timers.includes(timer);
  }
}

function compare(a: TimedStep, b: TimedStep): number {
  return a.dueMs - b.dueMs || PRECEDENCE[a.step.kind] - PRECEDENCE[b.step.kind];
}

function keyOf(step: Step): string {
  if (step.kind === 'deliver') return `${step.from}>${step.to}`;
  return step.kind === 'prefill-forward' ? `${step.worker} ${step.request}` : step.kind + partyOf(step);
}
