import type { JSX } from 'preact';
import { useEffect, useMemo, useState } from 'preact/hooks';
import { BUILT_INS } from '../../../scenario/built-ins';
import { useKeys } from '../../shell/hooks/use-keys';
import { FRESH_STAGE, type Navigation } from '../../shell/route/route';
import { RunStatus } from '../../stage/run-status';
import { Stage } from '../../stage/stage';
import type { Run } from '../../stage/use-run';
import { NOTES } from '../presenter/notes';
import { PresenterTools } from '../presenter/presenter-tools';
import { castOf } from './cast';
import { IncidentRecord } from './record';
import { SCENES, type Scene, sceneNamed } from './scenes';
import { SecretForm } from './secret-form';

export function Story({ navigation, run }: { navigation: Navigation; run: Run }): JSX.Element {
  const { route, go, amend } = navigation;
  const scene = sceneNamed(route.scene);
  const index = SCENES.indexOf(scene);
  const [editingSecret, setEditingSecret] = useState(false);
  /** Set by Next and Back. A link, or the browser's Back, shows its picture without playing. */
  const [turnedTo, setTurnedTo] = useState<{ scene: Scene } | null>(null);
  const turnTo = (next: Scene | undefined): void => {
    if (!next) return;
    setEditingSecret(false);
    setTurnedTo({ scene: next });
    // The browser's Back then returns to the finished picture, not to the middle of its playing.
    if (turnedTo) amend({ step: null });
    go({ ...FRESH_STAGE, scene: next.id });
    scrollTo({ top: 0 });
  };
  useEffect(() => setTurnedTo((turn) => (turn?.scene === scene ? turn : null)), [scene]);
  const [revealed, setRevealed] = useState<Scene | null>(null);
  const question = route.present && revealed !== scene ? NOTES[scene.id].predict : undefined;
  const back = (): void => {
    setRevealed(SCENES[index - 1] ?? null);
    turnTo(SCENES[index - 1]);
  };
  const showControls = (): void => go({ ...FRESH_STAGE, view: 'defences', table: 'controls' });
  const next = (): void => {
    setRevealed(question ? scene : null);
    if (question) setTurnedTo({ scene });
    else if (route.present && !scene.staging) showControls();
    else turnTo(SCENES[index + 1]);
  };
  const clicker = route.present ? { ArrowUp: back, ArrowDown: next } : {};
  useKeys({ ArrowLeft: back, PageUp: back, ArrowRight: next, PageDown: next, ...clicker });

  // While a typed secret is rerun, the run before it is still this scene's.
  const { scenario } = run.playback?.recording.plan ?? {};
  const fits = run.current || (editingSecret && scenario?.title === BUILT_INS.get(scene.scenario)?.title);
  const playback = fits ? run.playback : null;
  const cast = useMemo(() => playback && castOf(playback), [playback]);
  const { staging } = scene;
  const moment = cast && staging?.moment(cast);
  const fromFrame = turnedTo?.scene === scene && !question ? moment?.from : undefined;
  const intro = useMemo(() => (fromFrame === undefined ? undefined : { fromFrame }), [turnedTo, fromFrame]);
  // A prediction is made from the moment before the scene's events.
  const restingFrame =
    cast && moment && (question ? (moment.from ?? cast.when(moment.subject, 'arrived')) : moment.rest);
  const Figure = staging?.Figure;
  const alike = cast && moment && !question && (route.step ?? moment.rest) < cast.firstDifference;

  return (
    <main
      class={`story scene-${scene.id} ${alike ? 'alike' : ''} ${question ? 'predicting' : ''}`}
      data-spotlight={staging?.spotlight}
    >
      <div class="banner">
        <div class="telling" aria-live="polite">
          <h1>{question ?? scene.title}</h1>
          {editingSecret ? (
            <SecretForm
              onDone={() => setEditingSecret(false)}
              secret={route.secret}
              onChange={(secret) => {
                setTurnedTo(null);
                amend({ ...FRESH_STAGE, secret });
              }}
            />
          ) : (
            <p>{cast && scene.text(cast)}</p>
          )}
        </div>
        <nav class="turns" aria-label="Story">
          <p class="dots">
            <span>
              {index + 1} of {SCENES.length}
            </span>
            {SCENES.map((other, at) => (
              <button
                key={other.id}
                type="button"
                tabIndex={-1}
                class={at <= index ? 'seen' : ''}
                title={other.title}
                aria-label={other.title}
                onClick={() => turnTo(other)}
              />
            ))}
          </p>
          <div class="row">
            {route.present && (
              <PresenterTools
                scene={scene}
                next={SCENES[index + 1]}
                text={cast && scene.text(cast)}
                predicting={question !== undefined}
                onExit={() => go({ present: false })}
              />
            )}
            {staging && scene.scenario === 'leak' && (
              <button type="button" aria-expanded={editingSecret} onClick={() => setEditingSecret(!editingSecret)}>
                {editingSecret ? 'Done' : route.present ? 'Secret' : 'Use your own secret'}
              </button>
            )}
            <button type="button" aria-disabled={index === 0} onClick={back}>
              Back
            </button>
            <button type="button" class="primary" onClick={staging ? next : showControls}>
              {question ? 'Reveal' : staging ? 'Next' : 'Would this have saved me?'}
            </button>
          </div>
        </nav>
      </div>
      {!staging && <IncidentRecord navigation={navigation} />}
      {staging && (
        <div class="stage">
          {playback && cast && moment && (
            <Stage
              playback={playback}
              navigation={navigation}
              restingFrame={restingFrame ?? 0}
              intro={intro}
              subject={moment.subject.request}
              parts={
                route.present && staging.parts.includes('decode')
                  ? staging.parts.filter((part) => part !== 'prefill')
                  : staging.parts
              }
              brief={route.present}
              laneTitles={['Before the fix', alike ? 'After the fix: the same so far' : 'After the fix']}
              figure={(picture) => Figure && <Figure picture={picture} cast={cast} />}
            />
          )}
          <RunStatus run={{ ...run, playback }} />
        </div>
      )}
    </main>
  );
}
