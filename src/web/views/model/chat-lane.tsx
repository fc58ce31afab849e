import type { JSX } from 'preact';
import { capitalise } from '../../../base/format';
import { isHarm } from '../../../protocol/verdicts';
import { quotedRequests } from '../../../text/quotes';
import { useRovingFocus } from '../../shell/hooks/use-roving-focus';
import { TenantBadge } from '../../stage/lane/badge';
import { visible } from '../../stage/playback/text';
import type { ChatReply, ChatRun, ChatStream } from '../../worker/trained/chat';
import { type Chosen, tenantsOf, tintFor } from './choice';

interface ChatLaneProps {
  title: string;
  run: ChatRun;
  lane: number;
  /** Given while a run is under way, in place of `run`'s replies. */
  streams: ChatStream[] | undefined;
  chosen: Chosen | null;
  onChoose(chosen: Chosen): void;
}

export function ChatLane({ title, run, lane, streams, chosen, onChoose }: ChatLaneProps): JSX.Element {
  return (
    <section class="chat-lane card" aria-label={title}>
      <h2>{title}</h2>
      <ol>
        {run.requests.map(({ tenant }, request) => {
          const reply = streams ? undefined : run.lanes[lane]?.[request];
          const status = (reply ?? streams?.[request])?.status;
          const tone = reply ? (isHarm(reply.verdict) ? 'bad' : 'good') : '';
          return (
            <li key={tenant} class={`${request === run.requests.length - 1 ? 'last' : ''} ${tone && `ends-${tone}`}`}>
              <p class="outcome">
                <TenantBadge playback={tenantsOf(run)} name={tenant} />
                {status && <code class="status">HTTP {status}</code>}
                {reply && (
                  <span class={`verdict ${tone}`} title={capitalise(reply.explanation)}>
                    {reply.verdict === 'correct' ? 'Healthy' : `${capitalise(reply.verdict)}: ${reply.explanation}`}
                  </span>
                )}
              </p>
              {reply ? (
                <Tokens
                  run={run}
                  reply={reply}
                  chosen={chosen?.lane === lane && chosen.request === request ? chosen.token : undefined}
                  onChoose={(token) => onChoose({ lane, request, token })}
                />
              ) : (
                <Streaming stream={streams?.[request]} />
              )}
            </li>
          );
        })}
      </ol>
    </section>
  );
}

function Streaming({ stream }: { stream: ChatStream | undefined }): JSX.Element {
  const waiting = !stream?.text && !stream?.status;
  return (
    <p class="chat-text">
      {waiting ? (
        <span class="quiet">{stream?.arrived ? 'Reading the prompt…' : 'Not sent yet.'}</span>
      ) : (
        visible(stream.text)
      )}
    </p>
  );
}

interface TokensProps {
  run: ChatRun;
  reply: ChatReply;
  chosen: number | undefined;
  onChoose(token: number): void;
}

function Tokens({ run, reply, chosen, onChoose }: TokensProps): JSX.Element {
  const shown = reply.pieces.flatMap((piece, index) => (piece === '' ? [] : [{ piece, index }]));
  const roving = useRovingFocus(shown.length);
  return (
    <>
      <p class="chat-text">
        {shown.map(({ piece, index }, order) => {
          const quote = reply.quotes.find(({ from, count }) => index >= from && index < from + count);
          const { tabIndex, onFocus, onKeyDown } = roving(order);
          // The space before a quote is no part of it to the eye.
          const words = quote?.from === index ? piece.replace(/^ (?=\S)/, '') : piece;
          return [
            piece.slice(0, -words.length),
            // biome-ignore lint/a11y/useSemanticElements: a button cannot wrap or join letters like the text it is
            <span
              key={index}
              role="button"
              class={`token ${quote ? 'foreign' : ''} ${chosen === index ? 'attended' : ''}`}
              style={tintFor(run, quote?.request)}
              title={quote && `A quote of ${quote.tenant}`}
              aria-label={piece.trim() === '' ? 'space' : undefined}
              aria-pressed={chosen === index}
              onClick={() => onChoose(index)}
              tabIndex={tabIndex}
              onFocus={onFocus}
              onKeyDown={onKeyDown}
            >
              {visible(words)}
            </span>,
          ];
        })}
        {reply.cutOff && (
          <span class="quiet" title="The reply reached its limit of tokens">
            …
          </span>
        )}
        {reply.error}
        {shown.length === 0 && !reply.error && <span class="quiet">The reply is empty.</span>}
      </p>
      {quotedRequests(reply).map(({ request, tenant, message }, index) => (
        <p key={index} class="quoted" style={tintFor(run, request)}>
          <TenantBadge playback={tenantsOf(run)} name={tenant} /> had sent: “
          {message.map(({ text, quote }, part) => (quote ? <mark key={part}>{visible(text)}</mark> : visible(text)))}”
        </p>
      ))}
    </>
  );
}
