import { isOutdated, pictureOf } from '../../stage/playback/picture';
import type { Playback } from '../../stage/playback/playback';

/** The picture is of the request that it follows, and so ends before a later one takes its pages. */
export function restingOf(playback: Playback, subject = -1): number {
  const [lane] = playback.lanes;
  const followed = playback.followedAt(playback.lastFrame);
  const isOvertaken = lane && isOutdated(pictureOf(playback, lane, playback.lastFrame, followed));
  return lane?.answeredAt.get(subject < 0 && isOvertaken ? followed : subject) ?? playback.lastFrame;
}
