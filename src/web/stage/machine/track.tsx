import './track.css';
import type { JSX } from 'preact';
import { plural } from '../../../base/format';
import { legOf, roleOf, workerOf } from '../../../protocol/fleet';
import { statusOf } from '../../../protocol/messages';
import { countPages } from '../../../protocol/pages';
import type { Pair } from '../../../protocol/workers';
import { nameMessage } from '../../../text/narration';
import { usePosition } from '../moment';
import type { Flight } from '../playback/flights';
import { type Picture, pageState } from '../playback/picture';
import type { Playback } from '../playback/playback';
import { tenantBadge, tint } from '../playback/tenants';
import type { Controls } from '../selection';

const MOST_SHOWN = 3;
/** How far what is lost gets. */
const LOST_AT = 0.5;

const WORDS = {
  handles: 'handles',
  'transfer-done': 'done',
  offer: 'offer',
  heartbeat: 'wait',
  'end-lease': 'done',
  drain: 'stop',
  drained: 'stopped',
  'first-token': 'first',
  finished: 'done',
  abort: 'cancel',
};

interface TrackProps {
  picture: Picture;
  controls: Controls;
  name: string;
  flights: Flight[];
  goesUp(flight: Flight): boolean;
  /** With this, a flight to or from another worker says which. */
  open?: Pair;
}

/** A link, and what is on it. Each thing is as far along as the simulated clock has come from its sending to its arrival. */
export function Track({ picture, controls, name, flights, goesUp, open }: TrackProps): JSX.Element {
  const { playback, lane, request, config } = picture;
  const nowMs = playback.timeAt(usePosition(controls.moment));
  const isFollowed = (flight: Flight): number => Number(flight.request === request.request);
  const shown = flights.toSorted((a, b) => isFollowed(b) - isFollowed(a)).slice(0, MOST_SHOWN);
  return (
    <div class={`link ${name}`}>
      <i />
      {shown.map((flight, order) => {
        const [startMs, endMs] = [
          playback.timeAt(flight.start),
          playback.timeAt(Math.min(flight.end, playback.lastFrame)),
        ];
        const done = endMs > startMs ? Math.min(1, Math.max(0, (nowMs - startMs) / (endMs - startMs))) : LOST_AT;
        const along = flight.lost ? Math.min(done, LOST_AT) : done;
        const gone = flight.lost && ('message' in flight || done >= LOST_AT);
        const far = [flight.from, flight.to].find(
          (party) => open && party !== 'router' && open[roleOf(config, party)] !== party,
        );
        return (
          <button
            key={`${flight.request} ${flight.start} ${flight.to} ${labelOf(flight)}`}
            type="button"
            class={`flight ${'batch' in flight ? 'pages' : flight.message.kind} ${gone ? 'lost' : ''}`}
            style={{
              ...tint(playback, payloadOwner(picture, flight)),
              '--down': goesUp(flight) ? 1 - along : along,
              '--order': order,
            }}
            title={describeFlight(playback, flight)}
            disabled={!controls.pick}
            onClick={() => controls.pick?.(lane.index, flight)}
          >
            {gone ? '✗' : goesUp(flight) ? '↑' : '↓'}
            {!isFollowed(flight) && <small> {tenantBadge(playback, playback.requestAt(flight.request).tenant)}</small>}{' '}
            {labelOf(flight)}
            {far && far !== 'router' && <small class="far"> #{workerOf(config, far).index}</small>}
            <span class="unseen">
              : {describeFlight(playback, flight)}
              {gone && ', lost'}
            </span>
          </button>
        );
      })}
    </div>
  );
}

/** Pages have the colour of what they hold, which need not be what they were sent for. */
function payloadOwner({ ledger }: Picture, flight: Flight): number | undefined {
  return 'batch' in flight && flight.from !== 'router'
    ? pageState(ledger, legOf(flight.batch) === 'load' ? 'host' : flight.from, flight.batch.source[0]?.[0] ?? 0).writer
    : flight.request;
}

function labelOf(flight: Flight): string {
  if ('batch' in flight) return plural(countPages(flight.batch.target), 'page');
  const { message } = flight;
  if (message.kind === 'request') return compact.format(message.promptTokens);
  if (message.kind === 'error') return String(statusOf(message.error));
  return WORDS[message.kind];
}

const compact = new Intl.NumberFormat('en-US', { notation: 'compact' });

export function describeFlight(playback: Playback, flight: Flight): string {
  const what = 'batch' in flight ? labelOf(flight) : nameMessage(flight.message);
  const { from, to } = 'batch' in flight ? flight.batch : flight;
  return `${what}, for ${playback.requestAt(flight.request).id}, from ${from} to ${to}`;
}
