import type { Step } from '../engine/engine';
import type { EngineConfig } from '../protocol/config';
import type { TraceEvent } from '../protocol/events';
import type { Fault } from '../protocol/faults';

// Illustrative times, in proportion to a large model on a fast network. No source gives the real ones.
const MESSAGE_MS = 1;
const ADMISSION_MS = 2;
const FORWARD_MS = 10;
const PREFILL_TOKENS_PER_MS = 200;
const TRANSFER_MS = 5;
const TRANSFER_TOKENS_PER_MS = 1_000;
const DECODE_STEP_MS = 20;
/** Ten times the network's rate. */
const POOL_BYTES_PER_MS = 800_000;

export interface TimedStep {
  step: Step;
  dueMs: number;
}

/** Gives each step a time, counted from when it first became possible, and picks the earliest. */
export class Clock {
  nowMs = 0;
  private due = new Map<string, number>();

  constructor(
    private readonly config: EngineConfig,
    private readonly faultsOf: (request: number) => readonly Fault[],
  ) {}

  /** Moves to the next step and returns it, or undefined when nothing more can happen. */
  advance(possible: readonly Step[], arrival: TimedStep | undefined): Step | undefined {
    const next = this.earliest(possible, arrival);
    if (next) this.moveTo(next);
    return next?.step;
  }

  earliest(possible: readonly Step[], arrival: TimedStep | undefined): TimedStep | undefined {
    const due = new Map<string, number>();
    let next: TimedStep | undefined;
    for (const step of possible) {
      const key = keyOf(step);
      const dueMs = this.due.get(key) ?? this.nowMs + this.durationMs(step);
      due.set(key, dueMs);
      if (!next || dueMs < next.dueMs) next = { step, dueMs };
    }
    this.due = due;
    return arrival && (!next || arrival.dueMs < next.dueMs) ? arrival : next;
  }

  moveTo({ step, dueMs }: TimedStep): void {
    this.due.delete(keyOf(step));
    this.nowMs = Math.max(this.nowMs, dueMs);
  }

  /** Moves past a step that a schedule chose. */
  force(step: Step): void {
    this.nowMs += this.durationMs(step);
  }

  /** A step ends later by the time that its defences took. */
  charge(events: readonly TraceEvent[]): void {
    for (const event of events) if (event.kind === 'spent') this.nowMs += Math.round(event.bytes / POOL_BYTES_PER_MS);
  }

  private durationMs(step: Step): number {
    switch (step.kind) {
      case 'arrive':
        return 0;
      case 'deliver':
        return MESSAGE_MS;
      case 'prefill-admit':
      case 'decode-admit':
        return ADMISSION_MS;
      case 'prefill-forward':
        return FORWARD_MS + Math.floor(step.tokens / PREFILL_TOKENS_PER_MS);
      case 'land':
        return transferMs(step.pages, this.config.pageTokens, this.faultsOf(step.request));
      case 'decode-step':
        return DECODE_STEP_MS * step.tokens;
      case 'expire':
        return this.config.defences.holdMs ?? 0;
      default: {
        const fault = this.faultsOf(step.request).find(({ kind }) => kind === step.kind);
        return fault && 'afterMs' in fault ? fault.afterMs : 0;
      }
    }
  }
}

export function transferMs(pages: number, pageTokens: number, faults: readonly Fault[]): number {
  const slowMs = pages * (faults.find((fault) => fault.kind === 'slow-transfer')?.msPerPage ?? 0);
  return TRANSFER_MS + Math.floor((pages * pageTokens) / TRANSFER_TOKENS_PER_MS) + slowMs;
}

function keyOf(step: Step): string {
  if (step.kind === 'expire') return step.side + step.request;
  if (step.kind === 'deliver') return step.from + step.to;
  return 'request' in step ? step.kind + step.request : step.kind;
}
