import type { JSX } from 'preact';
import { count, plural } from '../../../base/format';
import type { Picture } from '../playback/picture';

/** What passes between the pools: handles go up to prefill, pages come down to decode. */
export function Exchange({ picture }: { picture: Picture }): JSX.Element {
  const { handles, postedPages, landedPages, transferDone, closed, answered } = picture.progress;
  const nothingComing = postedPages === 0 && (closed.prefill || answered);
  const inFlight = postedPages > landedPages && !transferDone;
  const short = transferDone && landedPages < handles;
  let pages = nothingComing ? 'nothing sent' : 'no pages yet';
  if (inFlight) pages = `${count(landedPages)} of ${plural(postedPages, 'page')} landed`;
  else if (postedPages > 0) pages = plural(landedPages, 'page') + (transferDone ? ', “transfer complete”' : '');
  return (
    <p class="exchange" data-part="exchange">
      <span class={handles > 0 ? 'live' : ''}>
        <i aria-hidden="true">↑</i> {handles > 0 ? plural(handles, 'page handle') : 'no handles yet'}
      </span>
      <span class={`${postedPages > 0 ? 'live' : ''} ${short ? 'bad' : ''} ${inFlight ? 'moving' : ''}`}>
        <i aria-hidden="true">↓</i> {pages}
      </span>
    </p>
  );
}
