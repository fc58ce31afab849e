// The first screen. It needs no worker, so it shows before the simulator has loaded.
import './opening.css';
import type { JSX } from 'preact';
import { useEffect } from 'preact/hooks';
import type { RequestResult } from '../../../../audit/results';
import { required } from '../../../../base/required';
import { type Marked, markedReply, quotedRequests } from '../../../../text/quotes';
import { useKeys } from '../../../shell/hooks/use-keys';
import type { Navigation, Route } from '../../../shell/route/route';
import { tenantColour } from '../../../stage/playback/tenants';
import { RECORDED } from '../../model/recorded';
import { turnTo } from '../deck';
import { Turns } from '../turns';

const TITLE = ['A law firm asked for a summary.', 'It got a clinic’s patient.'];
const SAY =
  'Read both windows aloud. Nobody attacked anything, and nothing reported an error. This is a recorded run of a small trained model, chosen because it quotes. Ask the room how it could happen.';

const { plan, result } = RECORDED;
const replies = required(result.lanes[0], 'buggy lane').requests;
const recipient = required(
  replies.find(({ quotes }) => quotes.length > 0),
  'leak',
);
const quoted = required(quotedRequests(recipient)[0], 'quoted request');
const victim = required(replies[quoted.request], 'victim');
const tenants = replies.map(({ tenant }) => tenant);

export function Opening({ navigation }: { navigation: Navigation }): JSX.Element {
  const { present, embed } = navigation.route;
  const startAt = (scene: Route['scene']) => (): void => turnTo(navigation, { view: 'story', scene });
  useKeys(present || embed ? {} : { ArrowRight: startAt('notes') });
  useEffect(() => {
    // A reader who stirs will soon want the simulator.
    const stirred = new AbortController();
    const fetchIt = (): void => {
      stirred.abort();
      import('../story').catch(() => undefined);
    };
    for (const sign of ['pointermove', 'pointerdown', 'keydown']) addEventListener(sign, fetchIt, stirred);
    return () => stirred.abort();
  }, []);
  return (
    <main class="opening" style={{ '--tenant': tenantColour({ tenants }, victim.tenant) }}>
      {present && <Turns navigation={navigation} title={TITLE.join(' ')} say={SAY} />}
      <h1>
        <span>{TITLE[0]}</span> <span>{TITLE[1]}</span>
      </h1>
      <div class="windows" data-picture>
        <ChatWindow request={victim} remark="earlier, in private" sent={quoted.message} />
        <ChatWindow
          request={recipient}
          remark="another customer"
          sent={[{ text: plan.scenario.requests[recipient.request]?.prompt.trim() ?? '' }]}
        />
      </div>
      {!present && !embed && (
        <p class="row ways-in">
          <button type="button" class="large primary" onClick={startAt('notes')}>
            Start from zero
          </button>
          <button type="button" class="large" onClick={startAt('limit')}>
            Go straight to the bug
          </button>
        </p>
      )}
      <p class="quiet provenance">
        A recorded run of a small trained model, chosen because it quotes. The customers are invented. A real service
        failed this way in 2026.
      </p>
    </main>
  );
}

function ChatWindow({ request, remark, sent }: { request: RequestResult; remark: string; sent: Marked }): JSX.Element {
  const isLeak = request.quotes.length > 0;
  const name = `The ${request.tenant.replace('-', ' ')}`;
  return (
    <section class="card window" aria-label={name}>
      <p>
        <i style={{ background: tenantColour({ tenants }, request.tenant) }} /> <b>{name}</b>{' '}
        <span class="quiet">{remark}</span>
      </p>
      <p class="bubble sent">
        {(plan.requests[request.request]?.filler.count ?? 0) > 0 && (
          <span class="attachment">A very long document</span>
        )}
        <MarkedText parts={sent} />
      </p>
      <p class={`bubble ${isLeak ? 'leak' : 'quiet'}`}>
        <MarkedText parts={opening(markedReply(request))} />
      </p>
      {isLeak && (
        <p>
          <code class="good">HTTP {request.status} OK</code> <span class="quiet">No error. No attacker.</span>
        </p>
      )}
    </section>
  );
}

function MarkedText({ parts }: { parts: Marked }): JSX.Element {
  return <>{parts.map(({ text, quote }, index) => (quote ? <mark key={index}>{text}</mark> : text))}</>;
}

/** A reply up to its last quote, or else its first sentence. */
function opening(parts: Marked): Marked {
  const quoting = parts.slice(0, parts.findLastIndex(({ quote }) => quote) + 1);
  return [
    ...(quoting.length > 0 ? quoting : [{ text: parts[0]?.text.match(/^[^.]*\.?/)?.[0] ?? '' }]),
    { text: '\u00A0…' },
  ];
}
