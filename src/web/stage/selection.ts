import type { Selection } from '../shell/route/selection';
import type { Playback } from './playback/playback';

/** What a part of the stage may ask of it. */
export interface Controls {
  selection: Selection | null;
  /** Only the first pages of a pool are drawn. */
  brief: boolean;
  select(selection: Selection | null): void;
  seek(frame: number): void;
}

/** A link or an edit can leave a selection that names nothing. */
export function validSelection(playback: Playback, selection: Selection | null): Selection | null {
  if (!selection) return null;
  if (selection.kind === 'request') return playback.requests[selection.request] ? selection : null;
  const lane = playback.lanes[selection.lane]?.result;
  if (!lane) return null;
  if (selection.kind === 'token') return lane.requests[selection.request]?.tokens[selection.index] ? selection : null;
  const pool = lane.config.workers.find(({ id }) => id === selection.worker);
  return pool && selection.page < pool.poolPages ? selection : null;
}
