import type { Ledger } from '../../../audit/ledger';
import { contentsOf, holdersOf, type PageContents } from '../../../audit/pages';
import type { OutputToken } from '../../../audit/report';
import type { RequestResult } from '../../../audit/results';
import { required } from '../../../base/required';
import type { EngineConfig } from '../../../protocol/config';
import type { WorkerId } from '../../../protocol/workers';
import type { LanePlayback, Playback } from './playback';
import { progressOf, type RequestProgress } from './progress';

/** One lane at one frame, following one request. Everything drawn in a lane comes from this. */
export interface Picture {
  playback: Playback;
  lane: LanePlayback;
  config: EngineConfig;
  frame: number;
  ledger: Ledger;
  request: RequestResult;
  progress: RequestProgress;
  /** The output token whose source is shown: the chosen one, or the one being written. */
  attended: { index: number; token: OutputToken; pageScores: Int32Array | undefined } | null;
}

export function pictureOf(
  playback: Playback,
  lane: LanePlayback,
  frame: number,
  followed: number,
  token?: number,
): Picture {
  const request = required(lane.result.requests[followed], 'request');
  const progress = progressOf(followed, lane.historyOf(followed, frame));
  const decoding = progress.readSlots > 0 && !progress.closed.decode && !progress.answered;
  const index = token ?? (decoding ? progress.tokenFrames.length - 1 : -1);
  const output = index < progress.tokenFrames.length ? request.tokens[index] : undefined;
  const pageScores = lane.recording.pageScores.get(followed)?.[index];
  const attended = output ? { index, token: output, pageScores } : null;
  return {
    playback,
    lane,
    config: lane.result.config,
    frame,
    ledger: lane.ledgerAt(frame),
    request,
    progress,
    attended,
  };
}

export interface PageState {
  contents: PageContents;
  holder: number | undefined;
  /** Whom its first slots were written for. */
  writer: number | undefined;
  /** It holds tokens, and they were not written for whoever holds it now. */
  stale: boolean;
}

export function pageState(ledger: Ledger, worker: WorkerId, page: number): PageState {
  const contents = contentsOf(ledger, worker, page);
  const holder = holdersOf(ledger, worker, page).at(-1);
  const first = contents[0];
  return { contents, holder, writer: first?.writer, stale: first !== undefined && first.writer !== holder };
}
