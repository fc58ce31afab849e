import './lane.css';
import type { ComponentChildren, JSX } from 'preact';
import { requestsOf } from '../../../protocol/events';
import { describeLane } from '../../../text/lanes';
import { describeLanePlainly } from '../../../text/names';
import { narrate } from '../../../text/narration';
import { Machine } from '../machine/machine';
import type { Picture } from '../playback/picture';
import type { Controls } from '../selection';
import { ReplyView } from './reply';
import { SourceLine } from './source-line';
import { VerdictCounts } from './verdict-counts';
import { Waits } from './waits';

/** What a view adds to a lane. */
export interface LaneExtras {
  /** Goes above the machine. */
  ruler?: ComponentChildren;
}

interface LaneProps extends LaneExtras {
  picture: Picture;
  controls: Controls;
  title: ComponentChildren;
}

export function LaneView({ picture, controls, title, ruler }: LaneProps): JSX.Element {
  const { playback, lane, frame } = picture;
  const { config } = lane.result;
  const events = lane.stepAt(frame)?.events ?? [];
  const aboutOthers = events.flatMap(requestsOf).some((other) => other !== picture.request.request);
  const narration = narrate(playback.requests, events, aboutOthers);
  return (
    <section class="lane card" aria-label={`Lane ${lane.result.name}`}>
      <div class="lane-heading">
        <h2>{title}</h2>
        <VerdictCounts picture={picture} controls={controls} />
      </div>
      <p class="lane-settings" title={describeLane(config, playback.requests)}>
        {describeLanePlainly(config, playback.requests)}
      </p>
      {ruler}
      <Machine picture={picture} controls={controls} />
      <ReplyView picture={picture} controls={controls} />
      {config.prefixCache && <Waits picture={picture} controls={controls} />}
      <p class="narration" title={narration}>
        {narration}
      </p>
      <SourceLine />
    </section>
  );
}
