import './story.css';
import type { JSX } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { BUILT_INS } from '../../../scenario/built-ins';
import { BEFORE_AND_AFTER } from '../../../text/names';
import { useKeys } from '../../shell/hooks/use-keys';
import { FRESH_STAGE, type Navigation } from '../../shell/route/route';
import { firstDifference } from '../../stage/inspect/sequence';
import type { Picture } from '../../stage/playback/picture';
import { RunStatus } from '../../stage/run-status';
import { Stage } from '../../stage/stage';
import type { Run } from '../../stage/use-run';
import { PresenterTools } from '../presenter/presenter-tools';
import { castOf } from './cast';
import { SCENES, sceneNamed } from './chapters';
import { Contents } from './contents';
import { IncidentRecord } from './record';
import type { Scene } from './scene';
import { SecretForm } from './secret-form';

export function Story({ navigation, run }: { navigation: Navigation; run: Run }): JSX.Element {
  const { route, arrival, go, amend } = navigation;
  const scene = sceneNamed(route.scene);
  const index = SCENES.indexOf(scene);
  const [editingSecret, setEditingSecret] = useState(false);
  /** The scene whose answer the room has seen, and a playing of it that Reveal asked for. */
  const [revealed, setRevealed] = useState<{ scene: Scene; visit: number } | null>(null);
  const question = route.present && revealed?.scene !== scene ? scene.predict : undefined;
  const turnTo = (next: Scene | undefined, known = false): void => {
    if (!next) return;
    setEditingSecret(false);
    setRevealed(known ? { scene: next, visit: -1 } : null);
    go({ ...FRESH_STAGE, scene: next.id }, { playFrom: 'scene' });
    scrollTo({ top: 0 });
  };
  const back = (): void => turnTo(SCENES[index - 1], true);
  const following = SCENES[index + 1];
  const next = (): void => {
    if (question) {
      amend(FRESH_STAGE);
      setRevealed({ scene, visit: navigation.visit });
    } else if (!scene.staging) go({ ...FRESH_STAGE, view: 'defences', table: 'controls' });
    else if (following) turnTo(following);
    else if (!route.present) go({ ...FRESH_STAGE, view: 'model' });
  };
  const clicker = route.present ? { ArrowUp: back, ArrowDown: next } : {};
  useKeys(route.embed ? {} : { ArrowLeft: back, PageUp: back, ArrowRight: next, PageDown: next, ...clicker });

  // While a typed secret is rerun, the run before it is still this scene's.
  const { scenario } = run.playback?.recording.plan ?? {};
  const fits = run.current || (editingSecret && scenario?.title === BUILT_INS.get(scene.scenario)?.title);
  const playback = fits ? run.playback : null;
  const cast = useMemo(() => playback && castOf(playback), [playback]);
  const { staging } = scene;
  const moment = useMemo(() => cast && staging?.moment(cast), [cast, staging]);
  const partsAt = useMemo(
    () => playback && moment && firstDifference(playback.lanes, moment.subject.request),
    [moment],
  );
  const plays = !question && !editingSecret && (arrival.playFrom === 'scene' || revealed?.visit === navigation.visit);
  const from = plays && route.step === null ? moment?.from : undefined;
  const intro = useMemo(() => (from === undefined ? undefined : { from }), [navigation.visit, from]);
  const remarkOn = ({ lane, frame }: Picture): string | undefined => {
    const same = !scene.lanes && lane.index > 0 && !question && frame < (partsAt ?? Number.POSITIVE_INFINITY);
    return same ? 'the same so far' : undefined;
  };
  const figure = question ? undefined : staging?.figure;
  const text = cast && scene.text(cast);

  return (
    <main class={`story scene-${scene.id} ${question ? 'predicting' : ''}`} data-spotlight={staging?.spotlight}>
      <div class="banner">
        <div class="telling" aria-live="polite">
          <h1>{question ?? scene.title}</h1>
          {editingSecret ? (
            <SecretForm
              onDone={() => setEditingSecret(false)}
              secret={route.secret}
              onChange={(secret) => amend({ secret })}
            />
          ) : (
            <p>{text}</p>
          )}
        </div>
        <nav class="turns" aria-label="Story">
          <Contents scene={scene} turnTo={turnTo} navigation={navigation} />
          <div class="row">
            {route.present && (
              <PresenterTools
                {...scene}
                text={text}
                question={question}
                next={following?.title}
                onExit={() => go({ present: false })}
              />
            )}
            {staging && scene.scenario === 'leak' && (
              <button
                type="button"
                aria-expanded={editingSecret}
                onClick={() => {
                  if (!editingSecret) go(FRESH_STAGE);
                  setEditingSecret(!editingSecret);
                }}
              >
                {editingSecret ? 'Done' : route.present ? 'Secret' : 'Use your own secret'}
              </button>
            )}
            {scene.lanes && !route.present && (
              <button type="button" onClick={() => go({ ...FRESH_STAGE, view: 'sandbox', scenario: scene.scenario })}>
                Open in the sandbox
              </button>
            )}
            <button type="button" aria-disabled={index === 0} onClick={back}>
              Back
            </button>
            <button
              type="button"
              class="primary"
              aria-disabled={route.present && !following && !question}
              onClick={next}
            >
              {question ? 'Reveal' : staging ? 'Next' : 'Would this have saved me?'}
            </button>
          </div>
        </nav>
      </div>
      {!staging && <IncidentRecord navigation={navigation} onGoOn={() => turnTo(following)} />}
      {staging && (
        <div class="stage">
          {playback && cast && moment && (
            <Stage
              playback={playback}
              navigation={navigation}
              // A prediction is made from the moment before the scene's events.
              resting={question ? (moment.from ?? cast.when(moment.subject, 'arrived')) : moment.rest}
              withholds={question !== undefined}
              intro={intro}
              subject={moment.subject.request}
              firstColumn={Number(staging.aboutTheFix ?? 0)}
              forks={!route.present}
              titles={scene.lanes ?? BEFORE_AND_AFTER}
              remarkOn={remarkOn}
              extrasOf={(picture) => ({
                figure: figure && { covers: figure.covers, content: <figure.Figure picture={picture} cast={cast} /> },
              })}
            />
          )}
          <RunStatus run={{ ...run, playback }} />
        </div>
      )}
    </main>
  );
}
