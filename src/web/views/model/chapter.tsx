import './chapter.css';
import type { JSX } from 'preact';
import { useEffect } from 'preact/hooks';
import { describeProblem } from '../../../base/errors';
import { plural } from '../../../base/format';
import { BEFORE_AND_AFTER } from '../../../text/names';
import { quotedRequests } from '../../../text/quotes';
import { QUOTE_CAVEAT } from '../../../text/verdicts';
import { Refusal } from '../../shell/file-button';
import { useOnShow } from '../../shell/on-show';
import { FRESH_STAGE, type Navigation } from '../../shell/route/route';
import { TenantBadge } from '../../stage/lane/badge';
import { MODEL_CAVEAT, ModelLoader } from '../../stage/model-loader';
import type { Playback } from '../../stage/playback/playback';
import { tint } from '../../stage/playback/tenants';
import { visible } from '../../stage/playback/text';
import { Stage } from '../../stage/stage';
import type { ChatStream } from '../../worker/trained/run-chat';
import { Turns } from '../story/turns';
import { CHAPTER_SCENARIO, type Chat, scenarioWith, useChat } from './use-chat';

const TITLE = 'Would a real model do this?';
const SAY =
  'This is the run that we opened on. A trained model gets the same stale pages, and quotes them. It was chosen because it quotes: other messages often give nothing. Click a token to show the slots that it drew on.';

export function ModelChapter({ navigation }: { navigation: Navigation }): JSX.Element {
  const chat = useChat();
  const { run, streams } = chat;
  // A moment or a token of one run means nothing in the next.
  useEffect(() => void (streams && navigation.amend(FRESH_STAGE)), [streams !== null]);
  const ranWith = run.recording.plan.scenario.requests.slice(0, -1).map(({ prompt }) => prompt);
  const asScenario = { view: 'sandbox', scenario: scenarioWith(ranWith) } as const;
  useOnShow(
    chat.isLive ? { computedOn: run.recording.result, sharing: { caveat: MODEL_CAVEAT, route: asScenario } } : {},
  );
  const openInSandbox = (): void =>
    navigation.go({
      ...FRESH_STAGE,
      view: 'sandbox',
      scenario: chat.isLive ? scenarioWith(chat.messages) : CHAPTER_SCENARIO,
    });
  return (
    <main class="workbench chapter">
      <div class="chapter-text">
        <h1>{TITLE}</h1>
        <p>
          The story’s model copies by construction. This one was trained to chat, and gets the same stale pages. Three
          tenants use it. Then a fourth sends a prompt that is too long for prefill. Click any token of a reply to see
          which slots it drew on.
        </p>
        <Controls chat={chat} />
        {navigation.route.present && <Turns navigation={navigation} title={TITLE} say={SAY} />}
        <Refusal lines={chat.problems.map(describeProblem)} />
        <Messages chat={chat} />
        <p class="quiet caveats">
          {QUOTE_CAVEAT} The opening example was chosen because it quotes, and other messages often give none:{' '}
          <code>kvlab run {CHAPTER_SCENARIO} --trials 64</code> counts how often. “Correct” means the model’s own
          healthy answer, sensible or not. Our names and secrets are invented.{' '}
          <button type="button" class="plain" onClick={openInSandbox}>
            <u>Open it in the sandbox</u>
          </button>
        </p>
      </div>
      {streams ? (
        <div class="streaming">
          {BEFORE_AND_AFTER.map((title, lane) => (
            <Streams key={title} title={title} run={run} streams={streams[lane] ?? []} />
          ))}
        </div>
      ) : (
        <div class="stage">
          <Stage playback={run} navigation={navigation} resting={run.lastFrame} titles={BEFORE_AND_AFTER} />
        </div>
      )}
    </main>
  );
}

function Controls({ chat }: { chat: Chat }): JSX.Element {
  const { streams } = chat;
  const run = chat.run.recording.result;
  return (
    <div class="chapter-controls">
      {chat.loaded ? (
        <p class="row">
          <button type="button" class="plain" disabled={streams !== null} onClick={chat.changeModel}>
            <u>Other weights</u>
          </button>
          <button type="button" disabled={streams !== null} onClick={chat.drawMessages}>
            Draw other messages
          </button>
          <button type="button" class={streams ? '' : 'primary'} onClick={streams ? chat.cancel : chat.start}>
            {streams ? 'Cancel' : 'Run'}
          </button>
        </p>
      ) : (
        <ModelLoader scenario={scenarioWith(chat.messages)} onLoaded={chat.noteLoaded} />
      )}
      <p class="provenance" role="status">
        {streams ? (
          <b class="chip">Running…</b>
        ) : (
          <>
            {chat.cancelled && 'Cancelled. '}
            <b class={`chip ${chat.isLive ? '' : 'recorded'}`}>{chat.isLive ? 'Live run' : 'Recorded run'}</b>{' '}
            {chat.isLive ? 'with ' : 'a chosen example, from '}
            {run.model}
            {chat.isLive && `, on ${run.backend === 'cpu' ? 'the CPU' : 'WebGPU'}`}
          </>
        )}
      </p>
    </div>
  );
}

/** More than prefill's pool can take, so that a user can make a stranger's own prompt too long. */
const MOST_CHARACTERS = 1_000;

/** What each tenant sent. Once the model is here, the strangers' can be typed. */
function Messages({ chat }: { chat: Chat }): JSX.Element {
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

/** One lane's replies as they come. The stage takes its place once there is a whole trace to draw. */
function Streams({ title, run, streams }: { title: string; run: Playback; streams: ChatStream[] }): JSX.Element {
  return (
    <section class="streams card" aria-label={title}>
      <h2>{title}</h2>
      <ol>
        {run.requests.map(({ id, tenant }, request) => {
          const { arrived, text, status } = streams[request] ?? {};
          return (
            <li key={id}>
              <p class="outcome">
                <TenantBadge playback={run} name={tenant} />
                {status && <code class="status">HTTP {status}</code>}
              </p>
              <p class="chat-text">
                {text || status ? (
                  visible(text ?? '')
                ) : (
                  <span class="quiet">{arrived ? 'Reading the prompt…' : 'Not sent yet.'}</span>
                )}
              </p>
            </li>
          );
        })}
      </ol>
    </section>
  );
}
