// What is on the links and the wire, and from when to when. It is all read from the trace.

import { remembered } from '../../../base/collections';
import type { Batch, TraceEvent } from '../../../protocol/events';
import { legOf, ownerOf, type Workers } from '../../../protocol/fleet';
import type { Message } from '../../../protocol/messages';
import { countPages } from '../../../protocol/pages';
import type { Party } from '../../../protocol/workers';

/** From one frame up to, but not including, another. */
export interface Period {
  start: number;
  end: number;
}

export type Flight = Period & { request: number; from: Party; to: Party; lost: boolean } & (
    | { message: Message }
    | { batch: Batch; firstPage: number }
  );

interface Wired {
  /** Since when its next batch has been on the wire. */
  since: number;
  postedPages: number;
  donePages: number;
}

/** A copy between a prefill worker and the host tier. Both `from` and `to` are that worker. */
export function isHostCopy(flight: Flight): flight is Flight & { batch: Batch } {
  return 'batch' in flight && legOf(flight.batch) !== 'handoff';
}

export class FlightLog {
  readonly flights: Flight[] = [];
  private readonly links = new Map<string, Flight[]>();
  private readonly hostCopies = new Map<number, number>();
  private readonly wire = new Map<number, Wired>();

  constructor(private readonly config: Workers) {}

  observe(event: TraceEvent, frame: number): void {
    if ('message' in event) {
      const { from, to, message, kind } = event;
      const queue = remembered(this.links, `${from}>${to}`, () => []);
      const arrived = kind === 'delivered' && queue.shift();
      if (arrived) arrived.end = frame;
      if (kind === 'delivered') return;
      const flight = {
        start: frame,
        end: frame + 1,
        request: message.request,
        from,
        to,
        lost: kind === 'dropped',
        message,
      };
      this.flights.push(flight);
      if (!flight.lost) queue.push(flight);
    } else if ('target' in event && legOf(event) !== 'handoff') {
      const { request, worker, kind } = event;
      // A request has one such copy at a time.
      const start = remembered(this.hostCopies, request, () => frame);
      if (kind === 'posted') return;
      this.hostCopies.delete(request);
      this.flights.push({
        start,
        end: frame,
        request,
        from: worker,
        to: worker,
        lost: kind === 'lost',
        batch: event,
        firstPage: 0,
      });
    } else if (event.kind === 'posted' || event.kind === 'departed') {
      const wired = this.wiredOf(event.request);
      if (event.kind === 'departed' || wired.donePages === wired.postedPages) wired.since = frame;
      if (event.kind === 'posted') wired.postedPages += countPages(event.target);
    } else if (event.kind === 'landed' || event.kind === 'lost') {
      this.arrive(event, event.kind === 'lost', frame);
    }
  }

  private arrive(batch: Batch, lost: boolean, frame: number): void {
    const { request, target } = batch;
    const [from, to] = [ownerOf(this.config, batch.from).id, ownerOf(this.config, batch.to).id];
    const wired = this.wiredOf(request);
    // A batch of which only a part lands is two events.
    const start =
      wired.since === frame ? (this.flights.findLast((each) => 'batch' in each)?.start ?? frame) : wired.since;
    this.flights.push({ start, end: frame, request, from, to, lost, batch, firstPage: wired.donePages });
    wired.since = frame;
    wired.donePages += countPages(target);
  }

  private wiredOf(request: number): Wired {
    return remembered(this.wire, request, () => ({ since: 0, postedPages: 0, donePages: 0 }));
  }
}

export function during<Thing extends Period>(things: readonly Thing[], frame: number): Thing[] {
  return things.filter(({ start, end }) => start <= frame && frame < end);
}
