// Turns (recording, frame) into what each lane looks like. A frame is one moment across all the lanes.

import { bisector, bisectRight } from 'd3';
import { copyLedger, createLedger, type Ledger } from '../../../audit/ledger';
import { record } from '../../../audit/record';
import { didHarm } from '../../../audit/report';
import type { LaneResult } from '../../../audit/results';
import { required } from '../../../base/required';
import { requestsOf, type TraceEvent, type TraceStep } from '../../../protocol/events';
import { isTrained } from '../../../protocol/models';
import type { Prompt } from '../../../protocol/prompts';
import type { PlannedRequest } from '../../../scenario/types';
import type { LaneRecording, Recording } from '../../worker/recording';
import { type Flight, FlightLog } from './flights';
import { type Overwrite, OverwriteLog } from './overwrites';
import { type GpuWork, type Hold, type Stay, StayLog } from './stays';

const CHECKPOINTS = 16;

export interface Happening {
  frame: number;
  event: TraceEvent;
}

const byFrame = bisector((happening: Happening) => happening.frame);

export class LanePlayback {
  readonly flights: readonly Flight[];
  readonly queued: readonly Stay[];
  readonly holds: readonly Hold[];
  readonly gpuWork: readonly GpuWork[];
  readonly overwrites: readonly Overwrite[];
  /** The frame at which each request was answered. */
  readonly answeredAt = new Map<number, number>();
  /** The frames at which any request was given pages. */
  readonly allocatedAt: number[] = [];
  private readonly histories = new Map<number, Happening[]>();
  private readonly checkpoints: Ledger[];
  private readonly stepsPerCheckpoint: number;

  constructor(
    readonly index: number,
    readonly result: LaneResult,
    readonly recording: LaneRecording,
    /** The frame of each step. */
    readonly frames: number[],
    blank: Ledger,
  ) {
    const logs = [new FlightLog(result.config), new StayLog(result.config), new OverwriteLog(result.config)] as const;
    [
      { flights: this.flights },
      { queued: this.queued, holds: this.holds, gpuWork: this.gpuWork },
      { overwrites: this.overwrites },
    ] = logs;
    recording.steps.forEach((step, at) => {
      for (const event of step.events) {
        for (const log of logs) log.observe(event, frames[at] as number);
        if (event.kind === 'allocated') this.allocatedAt.push(frames[at] as number);
        if (event.kind === 'answered') this.answeredAt.set(event.request, frames[at] as number);
        for (const request of requestsOf(event)) {
          const history = this.histories.get(request) ?? [];
          this.histories.set(request, history);
          history.push({ frame: frames[at] as number, event });
        }
      }
    });
    this.stepsPerCheckpoint = Math.max(1, Math.ceil(frames.length / CHECKPOINTS));
    this.checkpoints = [blank];
    for (let end = this.stepsPerCheckpoint; end <= frames.length; end += this.stepsPerCheckpoint) {
      this.checkpoints.push(this.replay(this.checkpoints.length - 1, end));
    }
  }

  /** Starts from the nearest checkpoint, so stepping back costs the same as stepping forward. */
  ledgerAt(frame: number): Ledger {
    const steps = bisectRight(this.frames, frame);
    return this.replay(Math.floor(steps / this.stepsPerCheckpoint), steps);
  }

  /** As it was when that frame's tokens were chosen: a request's last token is followed at once by the loss of its table. */
  ledgerAtToken(frame: number): Ledger {
    const ledger = this.ledgerAt(frame - 1);
    for (const event of this.stepAt(frame)?.events ?? []) {
      if (event.kind === 'sampled') break;
      record(ledger, event);
    }
    return ledger;
  }

  /** This lane's step at exactly this frame, if it has one. */
  stepAt(frame: number): TraceStep | undefined {
    const at = bisectRight(this.frames, frame) - 1;
    return this.frames[at] === frame ? this.recording.steps[at] : undefined;
  }

  historyOf(request: number, upToFrame = Number.POSITIVE_INFINITY): Happening[] {
    const history = this.histories.get(request) ?? [];
    return history.slice(0, byFrame.right(history, upToFrame));
  }

  frameOf(request: number, matches: (event: TraceEvent) => boolean): number | undefined {
    return this.histories.get(request)?.find(({ event }) => matches(event))?.frame;
  }

  /** The first and last frame in which anything happens to a request. */
  spanOf(request: number): [number, number] | undefined {
    const history = this.histories.get(request);
    return history && [required(history[0], 'event').frame, required(history.at(-1), 'event').frame];
  }

  private replay(checkpoint: number, steps: number): Ledger {
    const ledger = copyLedger(required(this.checkpoints[checkpoint], 'checkpoint'));
    for (const step of this.recording.steps.slice(checkpoint * this.stepsPerCheckpoint, steps)) {
      for (const event of step.events) record(ledger, event);
    }
    return ledger;
  }
}

export class Playback {
  /** Its tokens blend many slots, where the copy model's each copy one. */
  readonly trained: boolean;
  readonly lanes: LanePlayback[];
  readonly requests: PlannedRequest[];
  readonly tenants: string[];
  /** The simulated time of each frame. Frame 0 is before anything has happened. */
  readonly timesMs: number[] = [0];
  /** Each request's first and last frame, over all the lanes. */
  readonly spans: ([number, number] | undefined)[];
  /** The request that the scenario is about: the first to get a leak or other harm, or else the last. */
  readonly featured: number;

  constructor(readonly recording: Recording) {
    this.trained = isTrained(recording.plan.scenario.model);
    this.requests = recording.plan.requests;
    const frames = this.alignLanes();
    const promptOf = (request: number): Prompt => this.requestAt(request).tokens;
    this.lanes = recording.lanes.map((lane, index) => {
      const result = required(recording.result.lanes[index], 'lane');
      const blank = createLedger(result.config, promptOf, (request) => this.requestAt(request).adapter);
      return new LanePlayback(index, result, lane, frames[index] ?? [], blank);
    });
    this.tenants = [...new Set(this.requests.map((request) => request.tenant))];
    this.spans = this.requests.map((_, request) => {
      const ends = this.lanes.flatMap((lane) => lane.spanOf(request) ?? []);
      return ends.length > 0 ? [Math.min(...ends), Math.max(...ends)] : undefined;
    });
    const results = recording.result.lanes.flatMap((lane) => lane.requests);
    const harmed = results.find(({ verdict }) => verdict === 'leaked') ?? results.find(didHarm);
    this.featured = harmed?.request ?? this.requests.length - 1;
  }

  get lastFrame(): number {
    return this.timesMs.length - 1;
  }

  /** A position is a frame, or a fraction of the way to the next. */
  timeAt(position: number): number {
    const frame = Math.floor(position);
    const [from = 0, to = from] = this.timesMs.slice(frame, frame + 2);
    return from + (position - frame) * (to - from);
  }

  /** The last position at that time. */
  positionAt(ms: number): number {
    const frame = Math.max(0, bisectRight(this.timesMs, ms) - 1);
    const [from = 0, to] = this.timesMs.slice(frame, frame + 2);
    return to === undefined ? frame : frame + (ms - from) / (to - from);
  }

  requestAt(request: number): PlannedRequest {
    return required(this.requests[request], `request ${request}`);
  }

  /** The request to follow: the featured one unless another is the only one under way. */
  followedAt(frame: number): number {
    const begun = this.spans.flatMap((span, request) => (span && span[0] <= Math.max(1, frame) ? [request] : []));
    const open = begun.filter((request) => (this.spans[request]?.[1] ?? 0) >= frame && frame < this.lastFrame);
    const candidates = open.length > 0 ? open : begun;
    return candidates.includes(this.featured) ? this.featured : (candidates.at(-1) ?? 0);
  }

  /** Steps at the same simulated time share a frame, so the lanes stay in step until they really differ. */
  private alignLanes(): number[][] {
    const { lanes } = this.recording;
    const frames: number[][] = lanes.map(() => []);
    for (;;) {
      const next = lanes.map((lane, index) => lane.steps[frames[index]?.length ?? 0]?.atMs ?? Number.POSITIVE_INFINITY);
      const atMs = Math.min(...next);
      if (!Number.isFinite(atMs)) return frames;
      const frame = this.timesMs.push(atMs) - 1;
      for (const [index, time] of next.entries()) if (time === atMs) frames[index]?.push(frame);
    }
  }
}
