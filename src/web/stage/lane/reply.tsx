import './reply.css';
import type { JSX } from 'preact';
import { endedBadly, originOf, wasCutShort } from '../../../audit/report';
import { capitalise, plural } from '../../../base/format';
import { describeError } from '../../../text/errors';
import { withExtras } from '../../../text/extras';
import { quotedRequests } from '../../../text/quotes';
import { explainStuck } from '../../../text/stuck';
import { describeCut, explainVerdict } from '../../../text/verdicts';
import { useRovingFocus } from '../../shell/hooks/use-roving-focus';
import { foreignTokensSoFar, hasEnded, isOutdated, type Picture } from '../playback/picture';
import type { Playback } from '../playback/playback';
import { tint } from '../playback/tenants';
import { promptParts, visible } from '../playback/text';
import type { Controls } from '../selection';
import { TenantBadge } from './badge';

const MAX_TOKENS_SHOWN = 600;

interface ReplyProps {
  picture: Picture;
  controls: Controls;
}

export function PromptText({ playback, request }: { playback: Playback; request: number }): JSX.Element {
  const { head, fillerTokens, tail } = promptParts(playback, request);
  return (
    <span class="prompt">
      {head}
      {fillerTokens > 0 && <i>{plural(fillerTokens, 'token')} of filler</i>}
      {tail}
    </span>
  );
}

export function ReplyView({ picture, controls }: ReplyProps): JSX.Element {
  const { playback, request, progress } = picture;
  const tone = endedBadly(request) ? 'bad' : request.verdict === 'unsent' ? 'quiet' : 'good';
  const stuck =
    hasEnded(picture, request.request) && request.replyTokens === 0 && explainStuck(request, picture.lane.result);
  const inspect = (index: number): void =>
    controls.select({ kind: 'token', lane: picture.lane.index, request: request.request, index });
  const foreignSoFar = foreignTokensSoFar(picture, request);
  return (
    <div class={`reply ${progress.answered ? tone : ''}`} data-part="reply">
      {stuck ? <p class="stuck-reason">{stuck.message}</p> : <ReplyText picture={picture} onPoint={inspect} />}
      <p class="outcome">
        {isOutdated(picture) ? (
          <button
            type="button"
            class="plain earlier"
            title="The pools above have been used again since. This shows them as they were."
            onClick={() => controls.follow(picture.lane.index, request.request)}
          >
            Earlier: go back to it
          </button>
        ) : (
          <b>Reply</b>
        )}
        {progress.answered && request.expected && request.expected !== request.verdict && (
          <span class="unmet">expected {request.expected}</span>
        )}
        {progress.answered && <code class="status">HTTP {request.status}</code>}
        {hasEnded(picture, request.request) ? (
          <span class={`verdict ${tone}`}>
            {capitalise(request.verdict)}: {explainVerdict(request)}
          </span>
        ) : (
          foreignSoFar > 0 && <span class="verdict bad">{plural(foreignSoFar, 'token')} of someone else’s so far</span>
        )}
      </p>
      <p class="asked">
        <button
          type="button"
          class="plain"
          title="Inspect this request"
          onClick={() => controls.select({ kind: 'request', request: request.request })}
        >
          <TenantBadge playback={playback} name={request.tenant} /> {progress.arrived ? 'asked' : 'will ask'}
          {withExtras(request)}
        </button>
        <PromptText playback={playback} request={request.request} />
      </p>
      {progress.answered &&
        quotedRequests(request)
          .slice(0, 1)
          .map(({ request: quoted, tenant, message }) => (
            <p key={quoted} class="quoted" style={tint(playback, quoted)}>
              <TenantBadge playback={playback} name={tenant} /> had sent: “
              {message.map(({ text, quote }, part) =>
                quote ? <mark key={part}>{visible(text)}</mark> : visible(text),
              )}
              ”
            </p>
          ))}
    </div>
  );
}

export function ReplyText({ picture, onPoint }: { picture: Picture; onPoint(token: number): void }): JSX.Element {
  const { playback, request, progress, attended } = picture;
  const sent = progress.started ? progress.tokenFrames.length : 0;
  const pieces = request.pieces.slice(0, Math.min(sent, MAX_TOKENS_SHOWN));
  // A token that holds only the start of a character is shown with the one that completes it.
  const shown = pieces.flatMap((piece, index) => (piece === '' ? [] : [{ piece, index }]));
  const marked = attended && (shown.find(({ index }) => index >= attended.index) ?? shown.at(-1));
  const ended = hasEnded(picture, request.request);
  const roving = useRovingFocus(shown.length);
  return (
    <p class="reply-text">
      {shown.map(({ piece, index }, order) => {
        const foreign = request.tokens[index]?.foreign;
        const origin = originOf(request, index);
        const from = playback.requests[origin ?? -1]?.tenant;
        const { tabIndex, onFocus, onKeyDown } = roving(order);
        return (
          // biome-ignore lint/a11y/useSemanticElements: a button cannot wrap or join letters like the text it is
          <span
            key={index}
            role="button"
            class={`token ${foreign ? 'foreign' : ''} ${marked?.index === index ? 'attended' : ''}`}
            style={tint(playback, origin)}
            title={from ? `From ${from}` : playback.trained ? undefined : 'From an empty slot'}
            aria-label={piece.trim() === '' ? 'space' : undefined}
            data-reader={marked?.index === index || undefined}
            onClick={() => onPoint(index)}
            tabIndex={tabIndex}
            onFocus={onFocus}
            onKeyDown={onKeyDown}
          >
            {visible(piece)}
          </span>
        );
      })}
      {Math.min(sent, request.pieces.length) > MAX_TOKENS_SHOWN && <span class="quiet"> … and more</span>}
      {progress.answered && request.error && <span class="error-text">{describeError(request.error)}</span>}
      {progress.answered && wasCutShort(request) && <span class="quiet cut-short">{describeCut(request)}</span>}
      {!progress.answered && shown.length === 0 && (
        <span class="quiet">{progress.arrived ? 'Waiting…' : ended ? 'Never sent.' : 'Nothing sent yet.'}</span>
      )}
    </p>
  );
}
