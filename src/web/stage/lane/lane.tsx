import type { ComponentChildren, JSX } from 'preact';
import { requestsOf } from '../../../protocol/events';
import { describeLane } from '../../../text/lanes';
import { narrate } from '../../../text/narration';
import type { Picture } from '../playback/picture';
import type { Controls } from '../selection';
import { Exchange } from './exchange';
import { Pipeline } from './pipeline';
import { PoolView } from './pool';
import { ReplyView } from './reply';
import { SourceLine } from './source-line';
import { Waits } from './waits';

export type LanePart = 'pipeline' | 'prefill' | 'exchange' | 'decode' | 'reply';
export const ALL_PARTS: readonly LanePart[] = ['pipeline', 'prefill', 'exchange', 'decode', 'reply'];

interface LaneProps {
  picture: Picture;
  controls: Controls;
  title: ComponentChildren;
  parts: readonly LanePart[];
  /** Goes under the pipeline. */
  figure: ComponentChildren;
}

export function LaneView({ picture, controls, title, parts, figure }: LaneProps): JSX.Element {
  const { playback, lane, frame } = picture;
  const { config } = lane.result;
  const events = lane.stepAt(frame)?.events ?? [];
  const has = (part: LanePart): boolean => parts.includes(part);
  return (
    <section class="lane card" aria-label={`Lane ${lane.result.name}`}>
      <div class="lane-heading">
        <h2>{title}</h2>
        <span title={describeLane(config)}>{describeLane(config)}</span>
      </div>
      {has('pipeline') && <Pipeline picture={picture} />}
      {figure}
      {has('prefill') && <PoolView picture={picture} side="prefill" controls={controls} />}
      {has('exchange') && <Exchange picture={picture} />}
      {has('decode') && <PoolView picture={picture} side="decode" controls={controls} />}
      {has('reply') && config.prefixCache && <Waits picture={picture} controls={controls} />}
      {has('reply') && <ReplyView picture={picture} controls={controls} />}
      {parts.length > 0 && (
        <p class="narration">
          {narrate(
            playback.requests,
            events,
            events.flatMap(requestsOf).some((other) => other !== picture.request.request),
          )}
        </p>
      )}
      <SourceLine />
    </section>
  );
}
