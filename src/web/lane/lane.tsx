import type { ComponentChildren, JSX } from 'preact';
import { narrate } from '../../run/narration';
import { describeLane } from '../../run/wording';
import { requestsOf } from '../../trace/events';
import type { Picture } from '../playback/picture';
import type { Controls } from '../stage/selection';
import { Exchange } from './exchange';
import { Pipeline } from './pipeline';
import { Pool } from './pool';
import { Reply } from './reply';
import { SourceLine } from './source-line';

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

export function Lane({ picture, controls, title, parts, figure }: LaneProps): JSX.Element {
  const { playback, lane, frame, config } = picture;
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
      {has('prefill') && <Pool picture={picture} side="prefill" controls={controls} />}
      {has('exchange') && <Exchange picture={picture} />}
      {has('decode') && <Pool picture={picture} side="decode" controls={controls} />}
      {has('reply') && <Reply picture={picture} controls={controls} />}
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
