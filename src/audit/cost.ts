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
  /** The mean time from one token of a reply to the next. */
  outputTokenMs: number | null;
}

interface Metered {
  /** When it arrived, or had its latest token. */
  waitingSinceMs: number;
  pages: number;
  answered: boolean;
}

interface Waits {
  count: number;
  totalMs: number;
}

export class CostMeter {
  private bytesTouched = 0;
  private heldPageMs = 0;
  private readonly firstTokens: Waits = { count: 0, totalMs: 0 };
  private readonly laterTokens: Waits = { count: 0, totalMs: 0 };
  private readonly requests = new Map<number, Metered>();
  private lingeringPages = 0;
  private nowMs = 0;

  observe(event: TraceEvent, atMs: number): void {
    this.heldPageMs += this.lingeringPages * (atMs - this.nowMs);
    this.nowMs = atMs;
    if (event.kind === 'spent') this.bytesTouched += event.bytes;
    if (event.kind === 'arrived') this.requests.set(event.request, { waitingSinceMs: atMs, pages: 0, answered: false });
    if (event.kind === 'started') this.noteTokens(this.firstTokens, event.request, 1);
    if (event.kind === 'decoded') for (const id of event.requests) this.noteTokens(this.laterTokens, id, event.count);
    const request = 'request' in event && this.requests.get(event.request);
    if (!request) return;
    if (request.answered) this.lingeringPages -= request.pages;
    if (event.kind === 'allocated' || event.kind === 'reused') request.pages += countPages(event.pages);
    // A second release of the same pages frees nothing that the request still has.
    if (event.kind === 'released' || event.kind === 'kept')
      request.pages = Math.max(0, request.pages - countPages(event.pages));
    if (event.kind === 'answered') request.answered = true;
    if (request.answered) this.lingeringPages += request.pages;
  }

  read(): Cost {
    const mean = ({ count, totalMs }: Waits, parts: number): number | null =>
      count > 0 ? Math.round((parts * totalMs) / count) / parts : null;
    return {
      bytesTouched: this.bytesTouched,
      heldPageMs: Math.round(this.heldPageMs),
      firstTokenMs: mean(this.firstTokens, 10),
      outputTokenMs: mean(this.laterTokens, 100),
    };
  }

  private noteTokens(waits: Waits, id: number, tokens: number): void {
    const request = this.requests.get(id);
    if (!request || request.answered) return;
    waits.count += tokens;
    waits.totalMs += this.nowMs - request.waitingSinceMs;
    request.waitingSinceMs = this.nowMs;
  }
}
