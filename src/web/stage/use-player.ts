import { bisectRight, cumsum, range } from 'd3';
import { useLayoutEffect, useMemo, useState } from 'preact/hooks';
import { Moment } from './moment';
import type { Playback } from './playback/playback';

/** A long run skips frames so as to play in about this time. */
const LONGEST_PLAY_MS = 45_000;
const INTRO_MS = 8_000;
/** What is in flight moves at the screen's rate. The rest is drawn no more often than this. */
const REDRAW_MS = 50;

export interface Player {
  playing: boolean;
  /** The frame on show, and the exact position for what moves between frames. */
  frame: number;
  moment: Moment;
  play(from: number, until: number): void;
  pause(): void;
}

interface PlayerOptions {
  playback: Playback;
  /** Where it is when it is not playing. */
  position: number;
  /** Played as it is given, up to `position`, which stays as it is. */
  intro: { from: number } | undefined;
  /** Any change of this ends the playing. */
  visit: number;
  onStop(position: number): void;
}

type Goal = { from: number; until: number; withinMs: number; isIntro: boolean };

export function prefersStills(): boolean {
  return matchMedia('(prefers-reduced-motion: reduce)').matches;
}

/** While it plays, the route keeps the place where it was. So Back and links never lead to the middle of an animation. */
export function usePlayer({ playback, position, intro, visit, onStop }: PlayerOptions): Player {
  const [goal, setGoal] = useState<Goal | null>(null);
  const [frame, setFrame] = useState(0);
  const moment = useMemo(() => new Moment(), []);
  const start = (next: Goal): void => {
    setFrame(Math.floor(next.from));
    setGoal(next);
  };
  useLayoutEffect(() => {
    if (intro && !prefersStills()) start({ from: intro.from, until: position, withinMs: INTRO_MS, isIntro: true });
    else setGoal(null);
  }, [intro, visit, playback]);

  useLayoutEffect(() => {
    if (!goal) return undefined;
    const [positionAfter, stills] = [paceOf(playback, goal.from, goal.until, goal.withinMs), prefersStills()];
    const startMs = performance.now();
    let drawnMs = startMs;
    let request = 0;
    const tick = (): void => {
      const nowMs = performance.now();
      const reached = positionAfter(nowMs - startMs);
      if (reached >= goal.until) {
        if (!goal.isIntro) onStop(goal.until);
        setGoal(null);
        return;
      }
      moment.set(stills ? Math.max(goal.from, Math.floor(reached)) : reached);
      if (nowMs - drawnMs >= REDRAW_MS) {
        drawnMs = nowMs;
        setFrame(Math.floor(reached));
      }
      request = requestAnimationFrame(tick);
    };
    tick();
    return () => cancelAnimationFrame(request);
  }, [goal]);
  useLayoutEffect(() => void (goal || moment.set(position)), [goal, position]);

  return {
    playing: goal !== null,
    frame: Math.min(playback.lastFrame, goal ? frame : Math.floor(position)),
    moment,
    play: (from, until) => start({ from, until, withinMs: LONGEST_PLAY_MS, isIntro: false }),
    pause() {
      if (goal) onStop(Math.floor(100 * moment.position) / 100);
      setGoal(null);
    },
  };
}

/** How long the way from one frame to the next is shown. A flight of one simulated millisecond must be slow enough to follow. */
const SHOWN_MS = { instant: 90, work: 220, flight: 750 };

/** Gives the position to show at each moment of playing. */
function paceOf(playback: Playback, from: number, until: number, withinMs: number): (playedMs: number) => number {
  const first = Math.floor(from);
  const ends = new Set(playback.lanes.flatMap(({ flights }) => flights.flatMap(({ start, end }) => [start, end - 1])));
  const shownMs = range(first, Math.ceil(until)).map((frame) => {
    if (playback.timesMs[frame] === playback.timesMs[frame + 1]) return SHOWN_MS.instant;
    return ends.has(frame) ? SHOWN_MS.flight : SHOWN_MS.work;
  });
  const endsMs = cumsum(shownMs);
  const speed = Math.max(1, (endsMs.at(-1) ?? 0) / withinMs);
  return (playedMs) => {
    const ms = playedMs * speed + (from - first) * (shownMs[0] ?? 0);
    const index = bisectRight(endsMs, ms);
    const [endMs, lengthMs] = [endsMs[index], shownMs[index]];
    return endMs === undefined || lengthMs === undefined ? until : first + index + 1 - (endMs - ms) / lengthMs;
  };
}
