// What single scenes draw inside a lane.
import './figures.css';
import { scaleLinear } from 'd3';
import type { JSX } from 'preact';
import { count, plural } from '../../../base/format';
import { poolTokens, promptLimit } from '../../../protocol/config';
import { describeError } from '../../../text/errors';
import { Slots } from '../../stage/inspect/slots';
import { TenantBadge } from '../../stage/lane/badge';
import { PromptText } from '../../stage/lane/reply';
import { Ruler } from '../../stage/lane/ruler';
import { type Picture, pageState } from '../../stage/playback/picture';
import { tint } from '../../stage/playback/tenants';
import { piecesOf } from '../../stage/playback/text';
import type { Cast } from './cast';

export interface FigureProps {
  picture: Picture;
  cast: Cast;
}

export function EarlierCustomer({ picture: { playback }, cast: { victim } }: FigureProps): JSX.Element {
  const { tokens } = playback.requestAt(victim.request);
  const [firstLine, ...rest] = piecesOf(playback, tokens.subarray(1)).join('').split('↵');
  return (
    <div class="earlier" style={tint(playback, victim.request)}>
      <p>
        Earlier, <TenantBadge playback={playback} name={victim.tenant} /> sent this in private
      </p>
      <p class="letter">
        <mark>{firstLine}</mark>
        {`\n${rest.join('\n')}`}
      </p>
    </div>
  );
}

export function PageCloseUp({ picture, cast }: FigureProps): JSX.Element {
  const page = picture.progress.tables.prefill[0] ?? 0;
  return (
    <div class="close-up">
      <p>
        <b>Page {page}, close up.</b> Each of its {cast.config.pageTokens} slots holds numbers, here +1 or −1. We show
        the token that they encode, whose it is, and its position. ▸ starts every prompt.
      </p>
      <Slots picture={picture} contents={pageState(picture.ledger, 'prefill', page).contents} />
    </div>
  );
}

export function Capacities({ picture, cast: { long } }: FigureProps): JSX.Element {
  const { playback, config } = picture;
  const bars: [string, number, string][] = [
    ['Advertised context', config.contextTokens, ''],
    ['Decode’s pool', poolTokens(config, 'decode'), ''],
    ['Prefill’s pool', poolTokens(config, 'prefill'), 'short'],
    ['Prefill’s limit', promptLimit(config, 'prefill'), 'short'],
    [`The prompt from ${long.tenant}`, long.promptTokens, 'own'],
  ];
  const percent = scaleLinear([0, Math.max(...bars.map(([, tokens]) => tokens))], [0, 100]);
  return (
    <>
      <ul class="capacities" style={tint(playback, long.request)}>
        {bars.map(([name, tokens, kind]) => (
          <li key={name}>
            <span>{name}</span>
            <span class={`bar ${kind}`} style={{ width: `${percent(tokens)}%` }}>
              {plural(tokens, 'token')}
            </span>
          </li>
        ))}
      </ul>
      {picture.request.request === long.request && <Ruler picture={picture} />}
    </>
  );
}

export function TwoCopies({ picture: { playback, progress, request } }: FigureProps): JSX.Element {
  const refusal = progress.refused.prefill;
  const prompt = <PromptText playback={playback} request={request.request} />;
  return (
    <div class="copies" style={tint(playback, request.request)}>
      <div>
        <b>Prefill’s copy</b>
        <p class="letter">
          {refusal ? (
            <mark>{piecesOf(playback, playback.requestAt(request.request).tokens.subarray(0, 1))}</mark>
          ) : (
            prompt
          )}
        </p>
        {refusal && (
          <>
            <p>The placeholder: one token in place of {count(request.promptTokens)}.</p>
            <p>
              <b>Error, saved for later:</b> “{describeError(refusal.error)}”
            </p>
          </>
        )}
      </div>
      <div>
        <b>Decode’s copy</b>
        <p class="letter">{prompt}</p>
        <p>Still {plural(request.promptTokens, 'token')}. Its own pool has room, so it sees nothing wrong.</p>
      </div>
    </div>
  );
}

export function LaunchChecks({ picture: { playback, request, progress } }: FigureProps): JSX.Element {
  const served = request.status === 200;
  const firstTokenMs = (playback.timesMs[progress.tokenFrames[0] ?? 0] ?? 0) - (request.arrivedMs ?? 0);
  const checks: [string, boolean | null, string][] = [
    [
      'Tested: is the status 200?',
      served,
      `HTTP ${request.status}${served ? '' : ', so the small pool shows up before launch'}`,
    ],
    [
      'Tested: does a reply start soon?',
      served || null,
      served ? `in ${count(firstTokenMs)} ms, as the prompt was never read` : 'no reply',
    ],
    [
      'Not tested: is the answer right?',
      served ? request.verdict === 'correct' : null,
      served ? request.verdict : 'no reply',
    ],
  ];
  return (
    <ul class="checks">
      {checks.map(([question, passes, evidence]) => (
        <li key={question}>
          <span>{question}</span>
          {progress.answered && passes !== null ? (
            <b class={passes ? 'good' : 'bad'}>{passes ? '✓ Yes' : '✗ No'}</b>
          ) : (
            <b>–</b>
          )}
          <span class="quiet">{progress.answered && evidence}</span>
        </li>
      ))}
    </ul>
  );
}
