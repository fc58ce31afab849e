import { bisectRight, cumsum, range } from 'd3';
import type { Playback } from './playback';

/** How long the way from one frame to the next is shown. A flight of one simulated millisecond must be slow enough to follow. */
const SHOWN_MS = { instant: 90, work: 220, flight: 750 };

/** Gives the position to show at each moment of playing. */
export function paceOf(
  playback: Playback,
  from: number,
  until: number,
  withinMs: number,
): (playedMs: number) => number {
  const first = Math.floor(from);
  const ends = new Set(playback.lanes.flatMap(({ flights }) => flights.flatMap(({ start, end }) => [start, end - 1])));
  const shownMs = range(first, Math.ceil(until)).map((frame) => {
    if (playback.timesMs[frame] === playback.timesMs[frame + 1]) return SHOWN_MS.instant;
    return ends.has(frame) ? SHOWN_MS.flight : SHOWN_MS.work;
  });
  const endsMs = cumsum(shownMs);
  const speed = Math.max(1, (endsMs.at(-1) ?? 0) / withinMs);
  return (playedMs) => {
    const ms = playedMs * speed + (from - first) * (shownMs[0] ?? 0);
    const index = bisectRight(endsMs, ms);
    const [endMs, lengthMs] = [endsMs[index], shownMs[index]];
    return endMs === undefined || lengthMs === undefined ? until : first + index + 1 - (endMs - ms) / lengthMs;
  };
}
