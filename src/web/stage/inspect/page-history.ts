import type { TraceEvent } from '../../../protocol/events';
import { countPages, fromRanges, hasPage, type PageRange } from '../../../protocol/pages';
import type { WorkerId } from '../../../protocol/workers';
import type { LanePlayback } from '../playback/playback';

export interface PageEvent {
  frame: number;
  request: number;
  what: string;
}

const DEEDS: Partial<Record<TraceEvent['kind'], string>> = {
  released: 'Freed by',
  leased: 'Kept under a lease for',
  cached: 'Entered in the cache as the prompt of',
  kept: 'Left in the cache by',
  evicted: 'Dropped from the cache for',
};

/** Everything that ever happens to one page. */
export function pageHistory(lane: LanePlayback, worker: WorkerId, page: number): PageEvent[] {
  const { pageTokens } = lane.result.config;
  const tableLengths = new Map<number, number>();
  /** For each request that was given the page, the first position that it stands for. */
  const starts = new Map<number, number>();
  const names = (ranges: readonly PageRange[]): boolean => hasPage(ranges, page);
  const covers = (request: number, position: number, count: number): boolean => {
    const start = starts.get(request);
    return start !== undefined && position < start + pageTokens && position + count > start;
  };

  function* changesIn(event: TraceEvent): Iterable<[request: number, what: string]> {
    if ((event.kind === 'allocated' || event.kind === 'reused') && event.worker === worker) {
      const before = tableLengths.get(event.request) ?? 0;
      tableLengths.set(event.request, before + countPages(event.pages));
      if (!names(event.pages)) return;
      starts.set(event.request, (before + fromRanges(event.pages).indexOf(page)) * pageTokens);
      yield [event.request, event.kind === 'reused' ? 'Found in the cache for' : 'Reserved, as it is, for'];
    }
    const deed = DEEDS[event.kind];
    if (deed && 'pages' in event && event.worker === worker && names(event.pages)) yield [event.request, deed];
    if (event.kind === 'prefilled' && event.worker === worker && covers(event.request, event.position, event.count)) {
      yield [event.request, 'Written with the prompt of'];
    }
    if (event.kind === 'landed' && event.from === worker && names(event.source))
      yield [event.request, `Copied to ${event.to} for`];
    if (event.kind === 'landed' && event.to === worker && names(event.target))
      yield [event.request, 'Overwritten by a transfer for'];
    if (event.kind === 'decoded' && event.worker === worker) {
      for (const [index, request] of event.requests.entries()) {
        if (covers(request, event.positions[index] as number, 1)) yield [request, 'Written with the reply to'];
        else if (covers(request, 0, event.positions[index] as number)) yield [request, 'Read by attention for'];
      }
    }
  }

  const history: PageEvent[] = [];
  lane.recording.steps.forEach(({ events }, step) => {
    for (const [request, what] of events.flatMap((event) => [...changesIn(event)])) {
      const repeats = history.slice(-2).some((earlier) => earlier.request === request && earlier.what === what);
      if (!repeats) history.push({ frame: lane.frames[step] as number, request, what });
    }
  });
  return history;
}
