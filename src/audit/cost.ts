import type { TraceEvent } from '../protocol/events';
import { countPages } from '../protocol/pages';

/** What a lane's defences cost. Times are the simulated clock's, so read them as proportions. */
export interface Cost {
  /** Bytes of the pools that checks, marks and zeroing read or wrote. */
  bytesTouched: number;
  /** Pages held for requests that had already been answered, times how long. */
  heldPageMs: number;
  /** The mean time to first token of the requests that got one. */
  firstTokenMs: number | null;
}

export class CostMeter {
  private bytesTouched = 0;
  private heldPageMs = 0;
  private firstTokens = { count: 0, totalMs: 0 };
  private readonly requests = new Map<number, { arrivedMs: number; pages: number; answered: boolean }>();
  private lingeringPages = 0;
  private nowMs = 0;

  observe(event: TraceEvent, atMs: number): void {
    this.heldPageMs += this.lingeringPages * (atMs - this.nowMs);
    this.nowMs = atMs;
    if (event.kind === 'spent') this.bytesTouched += event.bytes;
    if (event.kind === 'arrived') this.requests.set(event.request, { arrivedMs: atMs, pages: 0, answered: false });
    const request = 'request' in event && this.requests.get(event.request);
    if (!request) return;
    if (request.answered) this.lingeringPages -= request.pages;
    if (event.kind === 'allocated') request.pages += countPages(event.pages);
    // A second release of the same pages frees nothing that the request still has.
    if (event.kind === 'released') request.pages = Math.max(0, request.pages - countPages(event.pages));
    if (event.kind === 'answered') request.answered = true;
    if (request.answered) this.lingeringPages += request.pages;
    if (event.kind === 'started' && !request.answered) {
      this.firstTokens.count++;
      this.firstTokens.totalMs += atMs - request.arrivedMs;
    }
  }

  read(): Cost {
    const { count, totalMs } = this.firstTokens;
    const firstTokenMs = count > 0 ? Math.round((10 * totalMs) / count) / 10 : null;
    return { bytesTouched: this.bytesTouched, heldPageMs: this.heldPageMs, firstTokenMs };
  }
}
