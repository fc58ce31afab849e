import './wire.css';
import type { JSX } from 'preact';
import { count, plural } from '../../../base/format';
import { roleOf } from '../../../protocol/fleet';
import type { Pair } from '../../../protocol/workers';
import type { Flight } from '../playback/flights';
import type { Picture } from '../playback/picture';
import type { Controls } from '../selection';
import { Track } from './track';

type Caption = [headline: string, detail: string, tone: '' | 'live' | 'bad'];

interface WireProps {
  picture: Picture;
  controls: Controls;
  open: Pair;
  flights: Flight[];
}

/** Between the workers: one link for messages and one for pages, each with what it has carried for the followed request. */
export function Wire({ flights, ...shared }: WireProps): JSX.Element {
  const goesUp = ({ to }: Flight): boolean => roleOf(shared.picture.config, to) === 'prefill';
  const caption = ([headline, detail, tone]: Caption): JSX.Element => (
    <p class={tone}>
      <b>{headline}</b> <span>{detail}</span>
    </p>
  );
  return (
    <div class="wire" data-part="wire">
      <Track
        {...shared}
        name="for-messages"
        flights={flights.filter((flight) => 'message' in flight)}
        goesUp={goesUp}
      />
      {caption(messagesOf(shared.picture))}
      <Track {...shared} name="for-pages" flights={flights.filter((flight) => 'batch' in flight)} goesUp={goesUp} />
      {caption(pagesOf(shared.picture))}
    </div>
  );
}

function messagesOf({ config, progress: { handles, lease, offeredPages, lostMessages } }: Picture): Caption {
  const lost = lostMessages.length > 0 ? `${plural(lostMessages.length, 'message')} lost` : undefined;
  if (config.transfer !== 'pull') {
    if (handles === 0) return ['no handles yet', lost ?? '', ''];
    return [plural(handles, 'handle'), lost ?? '“write here”', lost ? 'bad' : 'live'];
  }
  if (!lease) return ['no offer yet', lost ?? '', ''];
  const trouble = lease === 'expired' ? 'lease expired' : lost;
  return [`${count(offeredPages)} offered`, trouble ?? '“read here”', trouble ? 'bad' : 'live'];
}

function pagesOf({ config, progress }: Picture): Caption {
  const { handles, postedPages, landedPages, lostPages, transferDone, closed, answered, lease } = progress;
  if (postedPages === 0) return [(closed.prefill && !lease) || answered ? 'nothing sent' : 'no pages yet', '', ''];
  const pulls = config.transfer === 'pull';
  if (transferDone && lostPages > 0) return [`${count(lostPages)} lost`, `of ${count(postedPages)} sent`, 'bad'];
  if (transferDone)
    return [plural(landedPages, 'page'), pulls ? 'pulled' : 'then “done”', landedPages < handles ? 'bad' : 'live'];
  return [
    `${count(landedPages)} of ${count(postedPages)}`,
    lostPages > 0 ? `${count(lostPages)} lost` : 'have landed',
    lostPages > 0 ? 'bad' : 'live',
  ];
}
