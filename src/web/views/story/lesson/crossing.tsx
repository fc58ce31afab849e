import './crossing.css';
import type { JSX } from 'preact';
import { plural } from '../../../../base/format';
import { usePosition } from '../../../stage/moment';
import { during, type Flight } from '../../../stage/playback/flights';
import { tint } from '../../../stage/playback/tenants';
import type { PartProps } from '../scene';

/** What has crossed between the workers for the followed request: handles up to prefill, and pages down to decode. */
export function Crossing({ picture, moment, hidesHandles }: PartProps & { hidesHandles?: boolean }): JSX.Element {
  const { playback, lane, frame, request, progress } = picture;
  const { handles, postedPages, landedPages, transferDone, tables } = progress;
  const position = usePosition(moment);
  const nowMs = playback.timeAt(position);
  const flights = during(lane.flights, frame).filter((flight) => flight.request === request.request);
  /** How much of the way is still to go. A still picture has them in their own row, clear of any page. */
  const toGo = (flight: Flight | undefined): number => {
    if (Number.isInteger(position)) return 0;
    const [startMs = 0, endMs = 0] = flight ? [flight.start, flight.end].map((at) => playback.timeAt(at)) : [];
    return endMs > startMs ? Math.min(1, Math.max(0, (endMs - nowMs) / (endMs - startMs))) : 0;
  };
  const chips = (count: number, way: number): JSX.Element => (
    <p class="chips" style={{ '--to-go': way }}>
      {tables.decode.slice(0, count).map((page) => (
        <i key={page}>{page}</i>
      ))}
    </p>
  );
  const isShort = transferDone && landedPages < handles;
  return (
    <div class="crossing" style={tint(playback, request.request)}>
      {!hidesHandles && (
        <div class="going-up">
          <p>
            <b>↑ {handles > 0 ? plural(handles, 'handle') : 'No handles yet'}</b>
          </p>
          {chips(handles, toGo(flights.find((each) => 'message' in each && each.message.kind === 'handles')))}
        </div>
      )}
      <div class="going-down">
        <p>
          <b class={isShort ? 'bad' : ''}>↓ {postedPages > 0 ? plural(postedPages, 'page') : 'No pages yet'}</b>
          {transferDone && !hidesHandles && <span class="quiet"> then “done”</span>}
        </p>
        {chips(postedPages, -toGo(flights.find((each) => 'batch' in each)))}
      </div>
    </div>
  );
}
