import { leakedTokens } from '../../../audit/report';
import type { RequestResult } from '../../../audit/results';
import { required } from '../../../base/required';
import type { EngineConfig } from '../../../protocol/config';
import type { TraceEvent } from '../../../protocol/events';
import { firstDifference } from '../../stage/inspect/sequence';
import type { Playback } from '../../stage/playback/playback';
import { progressOf } from '../../stage/playback/progress';

/** The people and moments that the story speaks of, found in the run. */
export interface Cast {
  playback: Playback;
  config: EngineConfig;
  /** The first customer, who is served in the ordinary way. */
  first: RequestResult;
  /** The over-length request, in the buggy lane and in the fixed one. */
  long: RequestResult;
  refused: RequestResult;
  /** Whose text came back. Where nothing leaks, the first customer. */
  victim: RequestResult;
  /** The frame at which the lanes part. */
  firstDifference: number;
  /** The first frame, in the buggy lane, of an event of that kind. */
  when(request: RequestResult, kind: TraceEvent['kind'], also?: (event: TraceEvent) => boolean): number;
  /** The frame of the last token that reached the client. */
  lastTokenOf(request: RequestResult): number;
  endOf(request: RequestResult): number;
}

export function castOf(playback: Playback): Cast {
  const lane = required(playback.lanes[0], 'buggy lane');
  const { requests, config } = lane.result;
  const long = required(requests.at(-1), 'long request');
  const first = required(requests[0], 'first request');
  const endOf = ({ request }: RequestResult): number => playback.spans[request]?.[1] ?? playback.lastFrame;
  return {
    playback,
    config,
    firstDifference: firstDifference(playback.lanes, long.request) ?? playback.lastFrame,
    first,
    long,
    refused: required(playback.lanes[1]?.result.requests.at(-1), 'fixed lane'),
    victim: requests[leakedTokens(long)[0]?.source.origin ?? -1] ?? first,
    when: (result, kind, also = () => true) =>
      lane.frameOf(result.request, (event) => event.kind === kind && also(event)) ?? endOf(result),
    lastTokenOf: (result) =>
      progressOf(result.request, lane.historyOf(result.request)).tokenFrames[result.replyTokens - 1] ?? endOf(result),
    endOf,
  };
}
