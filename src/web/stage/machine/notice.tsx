import type { ComponentChildren, JSX } from 'preact';
import { count, plural } from '../../../base/format';
import { countPages } from '../../../protocol/pages';
import { usePosition } from '../moment';
import { during } from '../playback/flights';
import type { Overwrite } from '../playback/overwrites';
import type { Picture } from '../playback/picture';
import type { Hold } from '../playback/stays';
import type { PoolProps } from '../selection';

const CULPRITS = { transfer: 'a transfer', step: 'a step that was queued', zeroing: 'zeroing' };

/** Overwrites show while their victim is open, and for as long as it is followed. */
export function overwritesOn({ lane, frame, request }: Picture, worker: PoolProps['worker']): Overwrite[] {
  return lane.overwrites.filter(
    (each) =>
      each.worker === worker &&
      each.frame <= frame &&
      (each.victim === request.request || frame < (lane.answeredAt.get(each.victim) ?? 0)),
  );
}

export function holdsOn({ lane, frame }: Picture, worker: PoolProps['worker']): Hold[] {
  return during(lane.holds, frame).filter((hold) => hold.worker === worker);
}

/** The most pressing thing about a worker's pool: an overwrite, then pages kept back, then queued work, and otherwise `children`. */
export function Notice({ children, ...props }: PoolProps & { children: ComponentChildren }): JSX.Element {
  const { picture, worker } = props;
  const overwrites = overwritesOn(picture, worker);
  const [hold, ...others] = holdsOn(picture, worker);
  const last = overwrites.at(-1);
  if (last) {
    const pages = countPages(overwrites.flatMap((each) => (each.victim === last.victim ? each.pages : [])));
    return (
      <b class="alarm" title={`By ${CULPRITS[last.how]} for ${picture.playback.requestAt(last.by).id}`}>
        {plural(pages, 'page')} {last.how === 'zeroing' ? 'wiped' : 'overwritten'}!
      </b>
    );
  }
  const queued = during(picture.lane.gpuWork, picture.frame).find((work) => work.worker === worker);
  if (queued && !hold)
    return (
      <b class="timer" title={`For ${picture.playback.requestAt(queued.request).id}, which has ended`}>
        {queued.work} queued
      </b>
    );
  return hold ? <Timer {...props} hold={hold} others={others.length} /> : <span class="size">{children}</span>;
}

function Timer({
  picture: { playback },
  controls,
  hold,
  others,
}: PoolProps & { hold: Hold; others: number }): JSX.Element {
  const { kind, pages, timerMs, start } = hold;
  const passedMs = playback.timeAt(usePosition(controls.moment)) - playback.timeAt(start);
  const leftMs = timerMs === null ? null : Math.max(0, timerMs - passedMs);
  const untimed = kind === 'held' ? 'no timer' : 'renewed';
  return (
    <b class="timer">
      <i style={{ width: `${leftMs === null ? 100 : (100 * leftMs) / (timerMs || 1)}%` }} />
      {count(countPages(pages))} {kind}, {leftMs === null ? untimed : `${describeLeft(leftMs)} left`}
      {others > 0 && ` +${count(others)}`}
    </b>
  );
}

function describeLeft(ms: number): string {
  return ms < 1_000 ? `${Math.round(ms)} ms` : `${(Math.floor(ms / 100) / 10).toFixed(1)} s`;
}
