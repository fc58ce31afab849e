import './waits.css';
import { max, scaleLinear } from 'd3';
import type { JSX } from 'preact';
import { waitMs } from '../../../audit/report';
import { describeWait } from '../../../text/verdicts';
import type { Picture } from '../playback/picture';
import { tint } from '../playback/tenants';
import type { Controls } from '../selection';

const MOST_SHOWN = 6;

/** What a stopwatch at the client sees of a cache: each request's time to its first token, to one scale for all lanes. */
export function Waits({ picture, controls }: { picture: Picture; controls: Controls }): JSX.Element {
  const { playback, lane, frame, request: followed } = picture;
  const { requests } = lane.result;
  const first = Math.max(0, Math.min(followed.request - MOST_SHOWN / 2, requests.length - MOST_SHOWN));
  const shownOf = (all: typeof requests) => all.slice(first, first + MOST_SHOWN);
  const longest = max(
    playback.lanes.flatMap(({ result }) => shownOf(result.requests)),
    (each) => waitMs(each) ?? 0,
  );
  const percent = scaleLinear([0, longest || 1], [0, 100]);
  return (
    <div class="waits">
      <b>First token</b>
      {shownOf(requests).map((each) => {
        const { request, id, verdict } = each;
        const startedAt = lane.frameOf(request, ({ kind }) => kind === 'started') ?? Number.POSITIVE_INFINITY;
        const wait = startedAt <= frame ? waitMs(each) : null;
        return (
          <button
            key={request}
            type="button"
            class="plain"
            style={tint(playback, request)}
            onClick={() => controls.select({ kind: 'request', request })}
          >
            <bdi>{id}</bdi>
            <i style={{ width: `${percent(wait ?? 0)}%` }} />
            <span class={wait !== null && verdict === 'revealed' ? 'bad' : ''}>
              {wait === null ? '–' : describeWait(wait)}
            </span>
          </button>
        );
      })}
    </div>
  );
}
