import './page-details.css';
import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import { holdersOf } from '../../../audit/pages';
import { capitalise, count } from '../../../base/format';
import type { TraceEvent } from '../../../protocol/events';
import { countPages, fromRanges, hasPage, type PageRange } from '../../../protocol/pages';
import type { PoolOwner } from '../../../protocol/workers';
import { FactList } from '../../shell/facts';
import { pageState } from '../playback/picture';
import type { LanePlayback } from '../playback/playback';
import type { PoolProps } from '../selection';
import { RequestLink } from './request-link';
import { Slots } from './slots';

const MAX_HISTORY = 200;

export function PageDetails({ picture, worker, page, controls }: PoolProps & { page: number }): JSX.Element {
  const { playback, lane, ledger, frame, attended } = picture;
  const { contents, stale, cached } = pageState(ledger, worker, page);
  const history = useMemo(() => pageHistory(lane, worker, page), [lane, worker, page]);
  const links = (requests: readonly number[], none: string) =>
    requests.length === 0
      ? none
      : [...new Set(requests)].map((request) => (
          <RequestLink key={request} playback={playback} request={request} controls={controls} />
        ));
  const source = attended?.token.source;
  const firstShown = Math.max(0, history.findLastIndex((event) => event.frame <= frame) - MAX_HISTORY / 2);
  return (
    <>
      <h2>
        {capitalise(worker)} page {count(page)} <small>in lane {lane.result.name}</small>
      </h2>
      <FactList
        rows={[
          ['Held by', links(holdersOf(ledger, worker, page), cached ? 'only the prefix cache' : 'nobody: it is free')],
          [
            'Written for',
            <>
              {links(
                contents.map((run) => run.writer),
                'nobody: it holds zeros',
              )}
              {stale && '(left over)'}
            </>,
          ],
        ]}
      />
      <h3>
        Slots <small>each with its owner’s letter and its position in that request</small>
      </h3>
      <Slots
        picture={picture}
        contents={contents}
        marked={source?.worker === worker && source.page === page ? source.offset : undefined}
      />
      <h3>History</h3>
      <ol class="history">
        {history.slice(firstShown, firstShown + MAX_HISTORY).map((event) => (
          <li key={`${event.frame}${event.what}${event.request}`} class={event.frame > frame ? 'future' : ''}>
            <button type="button" class="plain" title="Go to this moment" onClick={() => controls.seek(event.frame)}>
              <u>{count(playback.timesMs[event.frame] ?? 0)} ms</u>
            </button>
            <span>
              {event.what} <RequestLink playback={playback} request={event.request} controls={controls} />
              {event.frame > frame && '(still to come)'}
            </span>
          </li>
        ))}
        {history.length === 0 && <li>Nothing ever uses this page.</li>}
      </ol>
    </>
  );
}

interface PageEvent {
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
  cleared: 'Zeroed after',
  loaded: 'Counted as a hit for',
  overran: 'Written by a step that was queued for',
};
const HOST_DEEDS: typeof DEEDS = {
  'host-cached': 'Given a new key, to make room for',
  'host-evicted': 'Dropped from the host tier for',
};

/** Everything that ever happens to one page. */
function pageHistory(lane: LanePlayback, worker: PoolOwner, page: number): PageEvent[] {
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
    const deed =
      worker === 'host' ? HOST_DEEDS[event.kind] : 'worker' in event && event.worker === worker && DEEDS[event.kind];
    if (deed && 'pages' in event && names(event.pages)) yield [event.request, deed];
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
