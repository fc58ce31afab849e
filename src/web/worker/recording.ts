import type { RunResult } from '../../audit/results';
import type { Problem } from '../../base/errors';
import type { TraceStep } from '../../protocol/events';
import type { Plan } from '../../scenario/types';

export interface LaneRecording {
  steps: TraceStep[];
  /** For each request and each of its output tokens, the best score in each page. Dropped past a memory budget. */
  pageScores: Map<number, Int32Array[]>;
}

/** A finished run, with all that the page needs to show any moment of it. */
export interface Recording {
  plan: Plan;
  result: RunResult;
  lanes: LaneRecording[];
  /** The bytes of each token that occurs, so that only the worker carries the tokenizer. */
  vocabulary: Map<number, Uint8Array>;
}

/** Errors lose their class between threads, so bad input travels as a value. */
export type Answer<T> = { value: T } | { problems: Problem[] };

export const COMPUTE_CHOICES = ['auto', 'webgpu', 'cpu'] as const;
export type ComputeChoice = (typeof COMPUTE_CHOICES)[number];

/** The worker's answer for a scenario whose model the user has not yet asked it to load. */
export const MODEL_NOT_LOADED: Problem = { field: 'model', message: 'is not loaded yet.' };
