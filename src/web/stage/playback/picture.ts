import { type Ledger, poolOf } from '../../../audit/ledger';
import { contentsOf, holdersOf, isCached, isWrittenFor, type PageContents } from '../../../audit/pages';
import type { OutputToken } from '../../../audit/report';
import type { RequestResult } from '../../../audit/results';
import { required } from '../../../base/required';
import type { EngineConfig } from '../../../protocol/config';
import { configForPair, roleOf } from '../../../protocol/fleet';
import type { Pair, PoolOwner } from '../../../protocol/workers';
import type { LanePlayback, Playback } from './playback';
import { progressOf, type RequestProgress } from './progress';

/** One lane at one frame, following one request. Everything drawn in a lane comes from this. */
export interface Picture {
  playback: Playback;
  lane: LanePlayback;
  /** The request's two workers, and the lane as they see it. */
  pair: Pair;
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
  const progress = progressOf(lane, followed, frame);
  const decoding = progress.readSlots > 0 && !progress.closed.decode && !progress.answered;
  const index = token ?? (decoding ? progress.tokenFrames.length - 1 : -1);
  const output = index < progress.tokenFrames.length ? request.tokens[index] : undefined;
  const pageScores = lane.recording.pageScores.get(followed)?.[index];
  const attended = output ? { index, token: output, pageScores } : null;
  const pair = request.pair ?? { prefill: 'prefill', decode: 'decode' };
  return {
    playback,
    lane,
    pair,
    config: configForPair(lane.result.config, pair),
    frame,
    ledger: lane.ledgerAt(frame),
    request,
    progress,
    attended,
  };
}

/** The followed request's pages in a pool. It has none on the host. */
export function tableIn({ progress, config }: Picture, worker: PoolOwner): number[] {
  return worker === 'host' ? [] : progress.tables[roleOf(config, worker)];
}

export interface PageState {
  contents: PageContents;
  holder: number | undefined;
  /** Whom its first slots were written for. */
  writer: number | undefined;
  cached: boolean;
  /** It holds tokens that are not those of whoever holds it now. In the cache, a page that nobody holds is not stale. */
  stale: boolean;
}

export function pageState(ledger: Ledger, worker: PoolOwner, page: number): PageState {
  const contents = contentsOf(ledger, worker, page);
  const holder = holdersOf(ledger, worker, page).at(-1);
  const first = contents[0];
  const cached = isCached(ledger, worker, page);
  return {
    contents,
    holder,
    writer: first?.writer,
    cached,
    stale: first !== undefined && isStale(ledger, worker, page, holder),
  };
}

/** For a page that holds tokens. */
export function isStale(ledger: Ledger, worker: PoolOwner, page: number, holder: number | undefined): boolean {
  // A request that has left prefill may still hold pages there, but has no table to judge them by.
  const judged = holder !== undefined && poolOf(ledger, worker).tables.has(holder);
  if (!judged && isCached(ledger, worker, page)) return false;
  return holder === undefined || !isWrittenFor(ledger, worker, page, holder);
}

/** A request that is stuck ends with the run. */
export function hasEnded({ playback, lane, frame }: Picture, request: number): boolean {
  return frame >= (lane.answeredAt.get(request) ?? playback.lastFrame);
}

/** How many of another tenant's tokens have reached a request's client. */
export function foreignTokensSoFar({ lane, frame }: Picture, { request, tokens, replyTokens }: RequestResult): number {
  if (!tokens.some(({ foreign }) => foreign)) return 0;
  const { started, tokenFrames } = progressOf(lane, request, frame);
  return tokens.slice(0, started ? Math.min(tokenFrames.length, replyTokens) : 0).filter(({ foreign }) => foreign)
    .length;
}

/** Whether the followed request ended earlier, and another has been given pages since. Then the pools no longer show it. */
export function isOutdated({ lane, frame, request }: Picture): boolean {
  const ended = lane.spanOf(request.request)?.[1] ?? frame;
  return lane.allocatedAt.some((at) => at > ended && at <= frame) && lane.answeredAt.has(request.request);
}
