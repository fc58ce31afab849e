import type { JSX } from 'preact';
import { useEffect } from 'preact/hooks';
import { describeProblem } from '../../../base/errors';
import { BEFORE_AND_AFTER } from '../../../text/names';
import { QUOTE_CAVEAT } from '../../../text/verdicts';
import { Refusal } from '../../shell/file-button';
import { FRESH_STAGE, type Navigation } from '../../shell/route/route';
import { ModelLoader } from '../../stage/model-loader';
import { Stage } from '../../stage/stage';
import { Messages } from './messages';
import { Streams } from './streams';
import { CHAPTER_SCENARIO, type Chat, scenarioWith, useChat } from './use-chat';
import './chapter.css';

export function ModelChapter({ navigation }: { navigation: Navigation }): JSX.Element {
  const chat = useChat();
  const { run, streams } = chat;
  // A moment or a token of one run means nothing in the next.
  useEffect(() => void (streams && navigation.amend(FRESH_STAGE)), [streams !== null]);
  const openInSandbox = (): void =>
    navigation.go({
      ...FRESH_STAGE,
      view: 'sandbox',
      scenario: chat.isLive ? scenarioWith(chat.messages) : CHAPTER_SCENARIO,
    });
  return (
    <main class="chapter">
      <div class="chapter-heading">
        <div>
          <h1>Would a real model do this?</h1>
          <p>
            The story’s model copies by construction. This one was trained to chat, and gets the same stale pages. Three
            tenants use it. Then a fourth sends a prompt that is too long for prefill. Click any token of a reply to see
            which slots it drew on.
          </p>
        </div>
        <Controls chat={chat} />
      </div>
      <Refusal lines={chat.problems.map(describeProblem)} />
      <Messages chat={chat} />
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
      <p class="quiet caveats">
        {QUOTE_CAVEAT} The opening example was chosen because it quotes, and other messages often give none:{' '}
        <code>kvlab run {CHAPTER_SCENARIO} --trials 64</code> counts how often. “Correct” means the model’s own healthy
        answer, sensible or not. Our names and secrets are invented.{' '}
        <button type="button" class="plain" onClick={openInSandbox}>
          <u>Open it in the sandbox</u>
        </button>
      </p>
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
