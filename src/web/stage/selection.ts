import { hostPages } from '../../protocol/fleet';
import type { PoolOwner, WorkerId } from '../../protocol/workers';
import type { Selection, Zoom } from '../shell/route/selection';
import type { Moment } from './moment';
import type { Flight } from './playback/flights';
import type { Picture } from './playback/picture';
import type { Playback } from './playback/playback';

/** What a part of the stage may ask of it. */
export interface Controls {
  selection: Selection | null;
  moment: Moment;
  zoom: Zoom | null;
  /** For a challenge whose answer they are. */
  hidesLimits: boolean;
  select(selection: Selection | null): void;
  seek(position: number): void;
  /** Follows a request, at its end. */
  follow(lane: number, request: number): void;
  setZoom(zoom: Zoom | null): void;
  /** Absent where the run cannot be changed. */
  pick?(lane: number, flight: Flight): void;
}

/** For all that draws one pool. */
export interface PoolProps {
  picture: Picture;
  worker: PoolOwner;
  controls: Controls;
}

export interface WorkerProps extends PoolProps {
  worker: WorkerId;
}

/** A link or an edit can leave a selection that names nothing. */
export function validSelection(playback: Playback, selection: Selection | null): Selection | null {
  if (!selection) return null;
  if (selection.kind === 'request') return playback.requests[selection.request] ? selection : null;
  const lane = playback.lanes[selection.lane]?.result;
  if (!lane) return null;
  if (selection.kind === 'token') return lane.requests[selection.request]?.tokens[selection.index] ? selection : null;
  const pool = lane.config.workers.find(({ id }) => id === selection.worker);
  const pages = selection.worker === 'host' ? hostPages(lane.config) : (pool?.poolPages ?? 0);
  return selection.page < pages ? selection : null;
}
