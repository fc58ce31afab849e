import './story.css';
import type { JSX } from 'preact';
import { useMemo, useRef, useState } from 'preact/hooks';
import { BEFORE_AND_AFTER } from '../../../text/names';
import { useOnShow } from '../../shell/on-show';
import type { Navigation } from '../../shell/route/route';
import { firstDifference } from '../../stage/inspect/sequence';
import type { Picture } from '../../stage/playback/picture';
import { RunStatus } from '../../stage/run-status';
import { Stage } from '../../stage/stage';
import { useRun } from '../../stage/use-run';
import { type Cast, castOf } from './cast';
import { sceneNamed } from './chapters';
import { Contents } from './contents';
import { LessonView } from './lesson/lesson';
import { IncidentRecord } from './record';
import { sceneScenario } from './scenarios';
import type { Scene } from './scene';
import { SecretForm } from './secret-form';
import { StageSwitch } from './stage-switch';
import { Turns } from './turns';

export function Story({ navigation }: { navigation: Navigation }): JSX.Element {
  const { route, arrival, visit, amend } = navigation;
  const scene = sceneNamed(route.scene);
  const { staging } = scene;
  const run = useRun(
    useMemo(() => sceneScenario(scene.scenario, route.secret, route.length), [scene, route.secret, route.length]),
  );
  // While a typed secret or a dragged length is rerun, the run before it is still this scene's.
  const ranFor = useRef<Scene | null>(null);
  if (run.current) ranFor.current = scene;
  const playback = ranFor.current === scene ? run.playback : null;
  useOnShow({ computedOn: run.playback?.recording.result });

  /** The scene whose answer the room has seen, the visit in which it was revealed, and one in which the reader took over. */
  const [revealed, setRevealed] = useState<{ scene: Scene; visit: number } | null>(null);
  const [editedIn, setEditedIn] = useState(-1);
  const question = route.present && !arrival.isKnown && revealed?.scene !== scene ? scene.predict : undefined;
  const edit: Navigation['amend'] = (change) => {
    setEditedIn(visit);
    amend({ ...change, step: null });
  };

  const cast = useMemo(() => playback && castOf(playback), [playback]);
  const moment = useMemo(() => cast && staging?.moment(cast), [cast, staging]);
  const partsAt = useMemo(
    () => playback && moment && firstDifference(playback.lanes, moment.subject.request),
    [moment],
  );
  const plays = !question && editedIn !== visit && (arrival.playFrom === 'scene' || revealed?.visit === visit);
  const from = plays && route.step === null ? moment?.from : undefined;
  const intro = useMemo(() => (from === undefined ? undefined : { from }), [visit, from]);
  const remarkOn = ({ lane, frame }: Picture): string | undefined => {
    const same = !scene.lanes && lane.index > 0 && !question && frame < (partsAt ?? Number.POSITIVE_INFINITY);
    return same ? 'the same so far' : undefined;
  };
  const isElsewhere =
    cast && moment && route.step !== null && !isWithinLesson(scene, cast, moment.subject.request, route.step);
  const lesson = route.stage || isElsewhere ? undefined : scene.lesson;
  const text = cast && scene.text(cast);
  const shown = cast &&
    moment && {
      navigation,
      // A prediction is made from the moment before the scene's events.
      resting: question ? (moment.from ?? cast.when(moment.subject, 'arrived')) : moment.rest,
      withholds: question !== undefined,
      intro,
      subject: moment.subject.request,
    };

  return (
    <main
      class={`story scene-${scene.id} ${staging && !lesson ? 'on-stage' : ''} ${question ? 'predicting' : ''}`}
      data-spotlight={staging?.spotlight}
    >
      <div class="step" key={scene.id}>
        <div class="telling">
          <Contents navigation={navigation} />
          <h1>{question ?? scene.title}</h1>
          <div class="prose">
            {text && <p>{text}</p>}
            {text && scene.tryIt && (lesson || !scene.lesson) && (
              <p class="try-it">
                <b>Try it.</b> {scene.tryIt}
              </p>
            )}
          </div>
          {scene.asksSecret && <SecretForm secret={route.secret} onChange={(secret) => edit({ secret })} />}
        </div>
        {staging ? (
          <div class="stage">
            {shown && lesson && (
              <LessonView {...shown} lesson={lesson} cast={cast} setLength={(length) => edit({ length })} />
            )}
            {shown && !lesson && (
              <Stage
                {...shown}
                playback={cast.playback}
                firstColumn={Number(staging.aboutTheFix ?? 0)}
                forks={!route.present}
                titles={scene.lanes ?? BEFORE_AND_AFTER}
                remarkOn={remarkOn}
              />
            )}
            <RunStatus run={{ ...run, playback }} />
          </div>
        ) : (
          <IncidentRecord navigation={navigation} />
        )}
      </div>
      <p class="unseen" role="status">
        {question ?? scene.title}
      </p>
      {!route.embed && (
        <Turns
          navigation={navigation}
          title={scene.title}
          say={scene.say}
          text={text}
          question={
            question
              ? {
                  text: question,
                  reveal() {
                    amend({ step: null });
                    setRevealed({ scene, visit });
                  },
                }
              : undefined
          }
        >
          <StageSwitch navigation={navigation} scene={scene} isStage={!lesson} />
        </Turns>
      )}
    </main>
  );
}

/** A lesson's picture is of one request. A link to any other moment of the run needs the full stage. */
function isWithinLesson({ lesson }: Scene, cast: Cast, subject: number, step: number): boolean {
  const [first = 0, last = 0] = cast.playback.spans[subject] ?? [];
  return step >= first && step <= Math.max(last, lesson?.beats?.(cast).at(-1)?.[1] ?? 0);
}
