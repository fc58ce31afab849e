// The story's step at the incident's true size: decode's whole pool, drawn from the memory that attention reads.
import './inside.css';
import type { ComponentChildren, JSX } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { describeProblem } from '../../../base/errors';
import { count, plural } from '../../../base/format';
import { Refusal } from '../../shell/file-button';
import { useOnShow } from '../../shell/on-show';
import type { Navigation } from '../../shell/route/route';
import { prefersStills } from '../../stage/use-player';
import type { PoolFacts, PoolReply } from '../../worker/inside/session';
import { sceneNamed } from '../story/chapters';
import { Contents } from '../story/contents';
import { StageSwitch } from '../story/stage-switch';
import { Turns } from '../story/turns';
import { PoolCanvas } from './pool-canvas';
import { ReplyBar } from './reply-bar';
import { SlotCard } from './slot-card';
import { useCamera } from './use-camera';
import { usePool } from './use-pool';

const TOKEN_MS = 420;
const SCENE = sceneNamed('scale');

export function InsideThePool({ navigation }: { navigation: Navigation }): JSX.Element {
  const { facts, reply, progress, problems, onFailure } = usePool(navigation.route.reply ?? '');
  useOnShow({ computedOn: facts });
  return (
    <main class="inside scene-scale">
      {facts && reply ? (
        <OpenPool navigation={navigation} facts={facts} reply={reply} onFailure={onFailure} />
      ) : (
        <div class="night">
          <Heading navigation={navigation}>
            <p>First the pool must fill, as it does in a day’s use. Other customers are being served.</p>
            {!problems && <progress value={progress?.fraction} aria-label="Simulating" />}
            <small>{progress?.label}</small>
            <Refusal lines={problems?.map(describeProblem) ?? []} />
          </Heading>
        </div>
      )}
      {!navigation.route.embed && (
        <Turns navigation={navigation} title={SCENE.title} say={SCENE.say}>
          <StageSwitch navigation={navigation} scene={SCENE} isStage={false} />
        </Turns>
      )}
    </main>
  );
}

function Heading({ navigation, children }: { navigation: Navigation; children: ComponentChildren }): JSX.Element {
  return (
    <section class="card about" aria-label="About this picture">
      <Contents navigation={navigation} />
      <h1>{SCENE.title}</h1>
      {children}
    </section>
  );
}

interface OpenProps {
  navigation: Navigation;
  facts: PoolFacts;
  reply: PoolReply;
  onFailure(error: Error): void;
}

function OpenPool({ navigation, facts, reply, onFailure }: OpenProps): JSX.Element {
  const { route, arrival, amend } = navigation;
  const surface = useRef<HTMLCanvasElement>(null);
  const camera = useCamera(surface, facts, route.zoom, (zoom) => amend({ zoom }));
  const last = reply.tokens.length - 1;

  /** While the reply streams, its latest token. The route keeps the place where that ends. */
  const [streamed, setStreamed] = useState<number | null>(null);
  const picked = route.slot === null ? null : Math.min(route.slot, facts.pages * facts.pageTokens - 1);
  const isEdited = useRef(false);
  useEffect(() => {
    const streams = (arrival.playFrom !== undefined || isEdited.current) && !prefersStills();
    setStreamed(streams ? 0 : null);
  }, [reply]);
  useEffect(() => {
    if (streamed === null) return undefined;
    const timer = setTimeout(setStreamed, TOKEN_MS, streamed < last ? streamed + 1 : null);
    return () => clearTimeout(timer);
  }, [streamed, reply]);
  const token = Math.min(last, streamed ?? route.token ?? last);
  const choose = (index: number | null): void => {
    setStreamed(null);
    amend({ token: index, slot: null });
  };

  const slot = picked ?? reply.tokens[token]?.slot ?? 0;
  const written = (facts.writtenPages[0] ?? 0) * facts.pageTokens;
  const flights = [
    ['Whole pool', () => null],
    ['Written page', () => camera.closeTo(written, 'page')],
    [picked === null ? 'The source' : 'This page', () => camera.closeTo(slot, 'page')],
    ['Its bytes', () => camera.closeTo(slot, 'slot')],
  ] as const;
  return (
    <div class="night" data-picture>
      <Heading navigation={navigation}>
        <p class="account">
          Of decode’s {count(facts.pages)} pages, {facts.tenant} reads the {count(facts.pagesReserved)} bright ones.{' '}
          <b>Only {facts.writtenPages.length} was sent for it.</b> The rest hold what{' '}
          {plural(facts.exposedRequests, 'other request')} left.{' '}
          <span class="quiet">
            A page here has {facts.pageTokens} notes, in their owners’ colours. We assume the pool’s size.
          </span>
        </p>
      </Heading>
      <PoolCanvas
        surface={surface}
        facts={facts}
        camera={camera}
        reply={reply}
        token={token}
        picked={picked}
        onPick={(chosen) => amend({ slot: chosen })}
        onFailure={onFailure}
      />
      <SlotCard facts={facts} slot={slot} reply={reply} isSource={picked === null}>
        <p class="row flights">
          {flights.map(([label, place]) => (
            <button
              key={label}
              type="button"
              onClick={() => {
                if (streamed !== null) amend({ token: streamed });
                setStreamed(null);
                amend({ zoom: place() });
              }}
            >
              {label}
            </button>
          ))}
        </p>
      </SlotCard>
      <ReplyBar
        facts={facts}
        reply={reply}
        typed={route.reply ?? ''}
        token={token}
        isStreaming={streamed !== null}
        onChoose={choose}
        onPlay={() => {
          choose(null);
          setStreamed(0);
        }}
        onType={(text) => {
          isEdited.current = true;
          amend({ reply: text || null, token: null, slot: null, zoom: null });
        }}
      />
    </div>
  );
}
