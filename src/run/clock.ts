import type { EngineConfig } from '../engine/config';
import type { Step } from '../engine/engine';

// Illustrative times, in proportion to a large model on a fast network. No source gives the real ones.
const MESSAGE_MS = 1;
const ADMISSION_MS = 2;
const FORWARD_MS = 10;
const PREFILL_TOKENS_PER_MS = 200;
const TRANSFER_MS = 5;
const TRANSFER_TOKENS_PER_MS = 1_000;
const DECODE_STEP_MS = 20;

export interface TimedStep {
  step: Step;
  dueMs: number;
}

/** Gives each step a time, counted from when it first became possible, and picks the earliest. */
export class Clock {
  nowMs = 0;
  private due = new Map<string, number>();

  constructor(private readonly config: EngineConfig) {}

  /** Moves to the next step and returns it, or undefined when nothing more can happen. */
  advance(possible: readonly Step[], arrival: TimedStep | undefined): Step | undefined {
    const due = new Map<string, number>();
    let next: TimedStep | undefined;
    for (const step of possible) {
      const key = keyOf(step);
      const dueMs = this.due.get(key) ?? this.nowMs + this.durationMs(step);
      due.set(key, dueMs);
      if (!next || dueMs < next.dueMs) next = { step, dueMs };
    }
    if (arrival && (!next || arrival.dueMs < next.dueMs)) next = arrival;
    if (!next) return undefined;
    due.delete(keyOf(next.step));
    this.due = due;
    this.nowMs = Math.max(this.nowMs, next.dueMs);
    return next.step;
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
        return TRANSFER_MS + Math.floor((step.pages * this.config.pageTokens) / TRANSFER_TOKENS_PER_MS);
      case 'decode-step':
        return DECODE_STEP_MS;
    }
  }
}

function keyOf(step: Step): string {
  if (step.kind === 'deliver') return step.from + step.to;
  return 'request' in step ? step.kind + step.request : step.kind;
}
