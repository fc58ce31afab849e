import './family-picture.css';
import { max } from 'd3';
import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import { leakedTokens, waitMs } from '../../../audit/report';
import type { RequestResult } from '../../../audit/results';
import { required } from '../../../base/required';
import { describeWait } from '../../../text/verdicts';
import type { Failure } from '../../../tools/matrix/failures';
import { draftOf } from '../../shell/route/draft';
import { TenantBadge } from '../../stage/lane/badge';
import { pageState } from '../../stage/playback/picture';
import type { LanePlayback, Playback } from '../../stage/playback/playback';
import { progressOf } from '../../stage/playback/progress';
import { tenantBadge, tint } from '../../stage/playback/tenants';
import { visible } from '../../stage/playback/text';
import { useRun } from '../../stage/use-run';

interface Harmed {
  playback: Playback;
  lane: LanePlayback;
  request: RequestResult;
}

/** The harm that a failure's buggy lane does to its victim. */
export function FamilyPicture({ scenario, victim }: Failure): JSX.Element {
  const { playback } = useRun(
    useMemo(() => ({ ...draftOf(scenario), lanes: draftOf(scenario).lanes.slice(0, 1) }), [scenario]),
  );
  const lane = playback?.lanes[0];
  const request = lane?.result.requests.find(({ id }) => id === victim);
  const Drawing = request?.verdict === 'revealed' ? Stopwatch : PagesRead;
  return <figure class="family-picture">{lane && request && <Drawing {...{ playback, lane, request }} />}</figure>;
}

/** The victim's pages as attention found them for the first token that leaked, and its reply. */
function PagesRead({ playback, lane, request }: Harmed): JSX.Element {
  const { tokenFrames } = progressOf(lane, request.request);
  const frame = required(tokenFrames[request.tokens.indexOf(required(leakedTokens(request)[0], 'leak'))], 'frame');
  const ledger = lane.ledgerAtToken(frame);
  const owner = <TenantBadge playback={playback} name={request.tenant} />;
  return (
    <>
      <small>The pages that {owner} reads</small>
      <p class="strip">
        {progressOf(lane, request.request, frame).tables.decode.map((page) => {
          const { writer } = pageState(ledger, required(request.pair, 'workers').decode, page);
          return (
            <i key={page} class={writer === undefined ? '' : 'written'} style={tint(playback, writer)}>
              {writer !== undefined && tenantBadge(playback, playback.requestAt(writer).tenant)}
            </i>
          );
        })}
      </p>
      <p class="got">
        <small>It gets</small>{' '}
        {request.pieces.map((piece, index) => {
          const { foreign, source } = request.tokens[index] ?? {};
          return foreign ? (
            <mark key={index} style={tint(playback, source?.origin)}>
              {visible(piece)}
            </mark>
          ) : (
            visible(piece)
          );
        })}
      </p>
    </>
  );
}

function Stopwatch({ playback, lane, request }: Harmed): JSX.Element {
  const guesses = lane.result.requests.filter(({ tenant }) => tenant === request.tenant);
  const longest = max(guesses, (guess) => waitMs(guess) ?? 0) || 1;
  return (
    <>
      <small>
        How long <TenantBadge playback={playback} name={request.tenant} /> waits for each guess
      </small>
      {guesses.map((guess) => (
        <p key={guess.id} class="wait" style={tint(playback, guess.request)}>
          <i style={{ width: `${(55 * (waitMs(guess) ?? 0)) / longest}%` }} />
          {describeWait(waitMs(guess) ?? 0)} {guess.verdict === 'revealed' && <b class="bad">the right one</b>}
        </p>
      ))}
    </>
  );
}
