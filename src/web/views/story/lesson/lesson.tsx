import './lesson.css';
import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import { BEFORE_AND_AFTER } from '../../../../text/names';
import { useKeys } from '../../../shell/hooks/use-keys';
import { pictureOf } from '../../../stage/playback/picture';
import { followedRequest, type StageProps } from '../../../stage/stage';
import { prefersStills, usePlayer } from '../../../stage/use-player';
import type { Cast } from '../cast';
import type { Lesson } from '../scene';

interface LessonProps extends Pick<StageProps, 'navigation' | 'resting' | 'intro' | 'withholds' | 'subject'> {
  lesson: Lesson;
  cast: Cast;
  setLength(tokens: number): void;
}

/** One moment of the same run that the full stage shows, with fewer and larger parts. */
export function LessonView(props: LessonProps): JSX.Element {
  const { lesson, cast, navigation, resting, intro, withholds, subject, setLength } = props;
  const { playback } = cast;
  const { route, amend, visit } = navigation;
  const position = Math.min(route.step ?? resting, withholds ? resting : playback.lastFrame);
  const player = usePlayer({ playback, position, intro, visit, onStop: (step) => amend({ step }) });
  const { frame, moment } = player;
  const pointed = route.token ?? undefined;
  const pictures = useMemo(
    () =>
      playback.lanes
        .slice(0, lesson.compares ? 2 : 1)
        .map((lane) => pictureOf(playback, lane, frame, followedRequest(playback, frame, subject), pointed)),
    [playback, frame, subject, pointed, lesson],
  );
  const stops = withholds ? [] : (lesson.beats?.(cast) ?? []);
  const playTo = (index: number): void => {
    const until = stops[index]?.[1] ?? resting;
    const from = stops[index - 1]?.[1] ?? Math.min(until, playback.spans[subject ?? 0]?.[0] ?? 0);
    amend({ step: until, token: null });
    if (!prefersStills()) player.play(from, until);
  };
  useKeys({ k: player.pause });
  const point = (token: number): void => {
    player.pause();
    amend({ token });
  };
  const reached = stops.findLastIndex(([, until]) => until <= frame);
  return (
    <>
      <div class="lesson" data-picture>
        {pictures.map((picture, lane) => (
          <section key={lane} class="card lesson-lane" aria-label={BEFORE_AND_AFTER[lane]}>
            {lesson.compares && <h2>{BEFORE_AND_AFTER[lane]}</h2>}
            <lesson.Parts picture={picture} moment={moment} point={point} setLength={setLength} />
          </section>
        ))}
      </div>
      {stops.length > 0 && (
        <ol class="beats" aria-label="Play each part">
          {stops.map(([label], index) => (
            <li key={label}>
              <button type="button" aria-current={index === reached ? 'step' : undefined} onClick={() => playTo(index)}>
                <b>{index + 1}</b> {label}
              </button>
            </li>
          ))}
        </ol>
      )}
    </>
  );
}
