// What waits on a worker, and from when to when: requests in its admission queue, pages kept back, and work for its GPU.

import { type EngineConfig, USUAL_LEASE_MS } from '../../../protocol/config';
import type { TraceEvent } from '../../../protocol/events';
import type { PageRange } from '../../../protocol/pages';
import type { WorkerId } from '../../../protocol/workers';
import type { Period } from './flights';

export interface Stay extends Period {
  worker: WorkerId;
  request: number;
}

export interface Hold extends Stay {
  kind: 'held' | 'leased';
  pages: readonly PageRange[];
  /** Null where no timer runs. */
  timerMs: number | null;
}

export interface GpuWork extends Stay {
  work: 'step' | 'zeroing';
}

export class StayLog {
  readonly gpuWork: GpuWork[] = [];
  readonly queued: Stay[] = [];
  readonly holds: Hold[] = [];
  private readonly inQueue = new Map<string, Stay>();
  private readonly holding = new Map<string, Hold>();

  constructor(private readonly config: EngineConfig) {}

  observe(event: TraceEvent, frame: number): void {
    if (event.kind === 'delivered' && event.message.kind === 'request' && event.to !== 'router') {
      const stay = { start: frame, end: Number.POSITIVE_INFINITY, worker: event.to, request: event.message.request };
      this.inQueue.set(keyOf(stay), stay);
      this.queued.push(stay);
    }
    if (!('worker' in event && 'request' in event)) return;
    const key = keyOf(event);
    const { kind } = event;
    if (kind === 'admitted' || kind === 'closed' || (kind === 'refused' && !event.pending))
      end(this.inQueue, key, frame);
    if (kind === 'queued')
      this.gpuWork.push({
        start: frame,
        end: Number.POSITIVE_INFINITY,
        worker: event.worker,
        request: event.request,
        work: event.work,
      });
    if (kind === 'overran' || kind === 'cleared') {
      const done = this.gpuWork.find((each) => each.end > frame && keyOf(each) === key);
      if (done) done.end = frame;
    }
    if (kind === 'released' || kind === 'kept') end(this.holding, key, frame);
    if (kind === 'held' || kind === 'leased') {
      const timerMs = kind === 'held' ? this.config.defences.holdMs : (this.config.leaseMs ?? USUAL_LEASE_MS);
      this.hold({ worker: event.worker, request: event.request, kind, pages: event.pages, timerMs }, frame);
    }
    const renewed = kind === 'lease-renewed' && end(this.holding, key, frame);
    if (renewed) this.hold({ ...renewed, timerMs: null }, frame);
  }

  private hold(what: Omit<Hold, keyof Period>, frame: number): void {
    const hold = { ...what, start: frame, end: Number.POSITIVE_INFINITY };
    this.holding.set(keyOf(hold), hold);
    this.holds.push(hold);
  }
}

function keyOf({ worker, request }: Pick<Stay, 'worker' | 'request'>): string {
  return `${worker} ${request}`;
}

function end<Kind extends Stay>(open: Map<string, Kind>, key: string, frame: number): Kind | undefined {
  const stay = open.get(key);
  if (stay) stay.end = frame;
  open.delete(key);
  return stay;
}
