import TinyQueue from 'tinyqueue';
import { roundMs } from '../base/numbers';
import type { Engine, Step } from '../engine/engine';
import { PRECEDENCE, partyOf, queueSteps, requestSteps } from '../engine/engine';
import type { TraceEvent } from '../protocol/events';
import type { Fault } from '../protocol/faults';
import { durationMs, POOL_BYTES_PER_MS } from './durations';

export interface TimedStep {
  step: Step;
  dueMs: number;
}

/** A step of one request, which waits in the heap until it is taken or can no longer happen. */
interface Timer extends TimedStep {
  /** Settles ties between steps of one kind: the older request first, then its faults as listed. */
  order: [ticket: number, index: number];
  live: boolean;
}

/** Gives each step a time, counted from when it first became possible, and picks the earliest. */
export class Clock {
  nowMs = 0;
  private queueHeads: TimedStep[] = [];
  /** Thousands of requests may have a timer each, so only those that a step has changed are looked at again. */
  private readonly changed: number[] = [];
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

  /** A message can outlive its request, and all that was known of it. */
  private readonly faultsOfKnown = (request: number): readonly Fault[] =>
    this.requests.has(request) ? this.faultsOf(request) : [];

  /** Undefined when nothing more can happen. */
  earliest(arrival: TimedStep | undefined): TimedStep | undefined {
    for (const request of this.changed.splice(0)) this.resetTimers(request);
    while (this.heap.peek()?.live === false) this.heap.pop();
    let next: TimedStep | undefined = this.heap.peek();
    this.queueHeads = queueSteps(this.engine).map((step) => ({
      step,
      dueMs: (this.queueHeads.find((head) => isSame(head.step, step)) ?? this.fromNow(step)).dueMs,
    }));
    for (const head of this.queueHeads) if (!next || compare(head, next) < 0) next = head;
    return arrival && (!next || arrival.dueMs < next.dueMs) ? arrival : next;
  }

  fromNow(step: Step): TimedStep {
    return { step, dueMs: roundMs(this.nowMs + durationMs(step, this.engine, this.faultsOfKnown)) };
  }

  /** Moves to the end of a step that has been taken, which is later by the time that its defences took. */
  pass({ step, dueMs }: TimedStep, events: readonly TraceEvent[]): void {
    this.queueHeads = this.queueHeads.filter((head) => !isSame(head.step, step));
    const timers = ('request' in step && this.requests.get(step.request)?.timers) || [];
    for (const timer of timers) timer.live &&= !isSame(timer.step, step);
    this.nowMs = Math.max(this.nowMs, dueMs);
    for (const event of events) {
      if (event.kind === 'spent') this.charge(event.bytes);
      if (event.kind === 'arrived') this.requests.set(event.request, { ticket: this.tickets++, timers: [] });
      if ('request' in event && this.changed.at(-1) !== event.request) this.changed.push(event.request);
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
      const running = before.find((timer) => timer.live && isSame(timer.step, step));
      if (running) return running;
      const index = this.faultsOf(request).findIndex(({ kind }) => kind === step.kind);
      const timer: Timer = { step, dueMs: this.fromNow(step).dueMs, order: [known.ticket, index], live: true };
      this.heap.push(timer);
      return timer;
    });
    for (const timer of before) timer.live &&= known.timers.includes(timer);
  }
}

function compare(a: TimedStep, b: TimedStep): number {
  return a.dueMs - b.dueMs || PRECEDENCE[a.step.kind] - PRECEDENCE[b.step.kind];
}

/** Whether a step that was possible before is this one, still waiting its turn. */
function isSame(a: Step, b: Step): boolean {
  if (a.kind !== b.kind || partyOf(a) !== partyOf(b)) return false;
  if (a.kind === 'deliver' && b.kind === 'deliver') return a.from === b.from;
  if ('transfer' in a && 'transfer' in b) return a.transfer === b.transfer;
  return !('request' in a && 'request' in b) || a.request === b.request;
}
