import type { JSX } from 'preact';
import { plural } from '../../../base/format';
import { quotedRequests } from '../../../text/quotes';
import { TenantBadge } from '../../stage/lane/badge';
import { tint } from '../../stage/playback/tenants';
import { visible } from '../../stage/playback/text';
import type { Chat } from './use-chat';

/** More than prefill's pool can take, so that a user can make a stranger's own prompt too long. */
const MOST_CHARACTERS = 1_000;

/** What each tenant sent. Once the model is here, the strangers' can be typed. */
export function Messages({ chat }: { chat: Chat }): JSX.Element {
  const { run, messages, streams } = chat;
  const quoted = quotedRequests({
    quotes: run.lanes.flatMap(({ result }) => result.requests.flatMap((reply) => reply.quotes)),
  });
  return (
    <ol class="messages" aria-label="What the tenants sent, in order">
      {run.recording.plan.scenario.requests.map(({ tenant, prompt: message }, request) => {
        const fillerTokens = run.requestAt(request).filler.count;
        const draft = messages[request];
        const parts = quoted.find((each) => each.request === request)?.message ?? [{ text: message }];
        const edited = draft !== undefined && draft !== message && !streams;
        return (
          <li key={tenant} class="card" style={tint(run, request)}>
            <p>
              <span class="quiet">{request + 1}.</span> <TenantBadge playback={run} name={tenant} />{' '}
              {edited ? <b class="edited">changed, and not yet run</b> : 'sent'}
            </p>
            {chat.loaded && draft !== undefined ? (
              <textarea
                aria-label={`Message from ${tenant}`}
                rows={3}
                maxLength={MOST_CHARACTERS}
                value={draft}
                onInput={(event) => chat.setMessage(request, event.currentTarget.value)}
              />
            ) : (
              <p class="message">
                {fillerTokens > 0 && <i class="quiet">{plural(fillerTokens, 'token')} of filler, then: </i>}
                {parts.map(({ text, quote }, index) =>
                  quote ? <mark key={index}>{text}</mark> : visible(text.replace(/^\n/, '')),
                )}
              </p>
            )}
          </li>
        );
      })}
    </ol>
  );
}
