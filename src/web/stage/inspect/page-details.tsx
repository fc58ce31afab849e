import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import { holdersOf } from '../../../audit/pages';
import { capitalise, count } from '../../../base/format';
import { FactList } from '../../shell/facts';
import { pageState } from '../playback/picture';
import type { PoolProps } from '../selection';
import { pageHistory } from './page-history';
import { RequestLink } from './request-link';
import { Slots } from './slots';

const MAX_HISTORY = 200;

export function PageDetails({ picture, worker, page, controls }: PoolProps & { page: number }): JSX.Element {
  const { playback, lane, ledger, frame, attended } = picture;
  const { contents, stale, cached } = pageState(ledger, worker, page);
  const history = useMemo(() => pageHistory(lane, worker, page), [lane, worker, page]);
  const links = (requests: readonly number[], none: string) =>
    requests.length === 0
      ? none
      : [...new Set(requests)].map((request) => (
          <RequestLink key={request} playback={playback} request={request} controls={controls} />
        ));
  const source = attended?.token.source;
  const firstShown = Math.max(0, history.findLastIndex((event) => event.frame <= frame) - MAX_HISTORY / 2);
  return (
    <>
      <h2>
        {capitalise(worker)} page {count(page)} <small>in lane {lane.result.name}</small>
      </h2>
      <FactList
        rows={[
          ['Held by', links(holdersOf(ledger, worker, page), cached ? 'only the prefix cache' : 'nobody: it is free')],
          [
            'Written for',
            <>
              {links(
                contents.map((run) => run.writer),
                'nobody: it holds zeros',
              )}
              {stale && '(left over)'}
            </>,
          ],
        ]}
      />
      <h3>
        Slots <small>each with its owner’s letter and its position in that request</small>
      </h3>
      <Slots
        picture={picture}
        contents={contents}
        marked={source?.worker === worker && source.page === page ? source.offset : undefined}
      />
      <h3>History</h3>
      <ol class="history">
        {history.slice(firstShown, firstShown + MAX_HISTORY).map((event) => (
          <li key={`${event.frame}${event.what}${event.request}`} class={event.frame > frame ? 'future' : ''}>
            <button type="button" class="plain" title="Go to this moment" onClick={() => controls.seek(event.frame)}>
              <u>{count(playback.timesMs[event.frame] ?? 0)} ms</u>
            </button>
            <span>
              {event.what} <RequestLink playback={playback} request={event.request} controls={controls} />
              {event.frame > frame && '(still to come)'}
            </span>
          </li>
        ))}
        {history.length === 0 && <li>Nothing ever uses this page.</li>}
      </ol>
    </>
  );
}
