import type { JSX } from 'preact';
import { leakedTokens, waitMs } from '../../../audit/report';
import type { RequestResult } from '../../../audit/results';
import { required } from '../../../base/required';
import type { EngineConfig } from '../../../protocol/config';
import type { TraceEvent } from '../../../protocol/events';
import { configForPair } from '../../../protocol/fleet';
import { describeWait } from '../../../text/verdicts';
import { TenantBadge } from '../../stage/lane/badge';
import type { LanePlayback, Playback } from '../../stage/playback/playback';
import { progressOf } from '../../stage/playback/progress';

/** The people and moments that the story speaks of, found in the run. A `lane` left out is the first. */
export interface Cast {
  playback: Playback;
  config: EngineConfig;
  /** In the incident: the first customer, the over-length request in the buggy lane and in the fixed one, and whose text came back. */
  first: RequestResult;
  long: RequestResult;
  refused: RequestResult;
  victim: RequestResult;
  named(id: string, lane?: number): RequestResult;
  badge(id: string): JSX.Element;
  /** The lane as that request's workers see it. */
  configOf(id: string): EngineConfig;
  waitOf(id: string, lane?: number): string;
  /** The first frame of an event of that kind. */
  when(request: RequestResult, kind: TraceEvent['kind'], lane?: number): number;
  /** The position so many simulated milliseconds after a frame. */
  after(frame: number, ms: number): number;
  /** The frame of the last token that reached the client. */
  lastTokenOf(request: RequestResult): number;
  endOf(request: RequestResult): number;
}

export function castOf(playback: Playback): Cast {
  const laneAt = (lane = 0): LanePlayback => required(playback.lanes[lane], 'lane');
  const { requests, config } = laneAt().result;
  const long = required(requests.at(-1), 'long request');
  const first = required(requests[0], 'first request');
  const endOf = ({ request }: RequestResult): number => playback.spans[request]?.[1] ?? playback.lastFrame;
  const named: Cast['named'] = (id, lane) =>
    required(
      laneAt(lane).result.requests.find((each) => each.id === id),
      id,
    );
  return {
    playback,
    config,
    first,
    long,
    refused: named(long.id, 1),
    victim: requests[leakedTokens(long)[0]?.source.origin ?? -1] ?? first,
    named,
    badge: (id) => <TenantBadge playback={playback} name={named(id).tenant} />,
    configOf: (id) => configForPair(config, required(named(id).pair, 'workers')),
    waitOf: (id, lane) => describeWait(required(waitMs(named(id, lane)), 'first token')),
    when: (result, kind, lane) => laneAt(lane).frameOf(result.request, (event) => event.kind === kind) ?? endOf(result),
    after: (frame, ms) => playback.positionAt(playback.timeAt(frame) + ms),
    lastTokenOf: (result) => progressOf(laneAt(), result.request).tokenFrames[result.replyTokens - 1] ?? endOf(result),
    endOf,
  };
}
