import type { JSX } from 'preact';
import { count, plural } from '../../../base/format';
import type { Picture } from '../playback/picture';

/** What passes between the pools: handles go up to prefill, or an offer down to decode, and pages come down. */
export function Exchange({ picture }: { picture: Picture }): JSX.Element {
  const { handles, postedPages, landedPages, transferDone, closed, answered, offeredPages, lease } = picture.progress;
  const pulls = picture.config.transfer === 'pull';
  const nothingComing = postedPages === 0 && ((closed.prefill && !lease) || answered);
  const inFlight = postedPages > landedPages && !transferDone;
  const short = transferDone && landedPages < handles;
  let pages = nothingComing ? 'nothing sent' : 'no pages yet';
  if (inFlight) pages = `${count(landedPages)} of ${plural(postedPages, 'page')} landed`;
  else if (postedPages > 0)
    pages = plural(landedPages, 'page') + (pulls ? ' pulled' : transferDone ? ', “transfer complete”' : '');
  return (
    <p class="exchange" data-part="exchange">
      {pulls ? (
        <span class={`${lease ? 'live' : ''} ${lease === 'expired' ? 'bad' : ''}`}>
          <i aria-hidden="true">↓</i> {lease ? `${plural(offeredPages, 'page')} offered` : 'no offer yet'}
          {lease === 'expired' && ', lease expired'}
        </span>
      ) : (
        <span class={handles > 0 ? 'live' : ''}>
          <i aria-hidden="true">↑</i> {handles > 0 ? plural(handles, 'page handle') : 'no handles yet'}
        </span>
      )}
      <span class={`${postedPages > 0 ? 'live' : ''} ${short ? 'bad' : ''} ${inFlight ? 'moving' : ''}`}>
        <i aria-hidden="true">↓</i> {pages}
      </span>
    </p>
  );
}
