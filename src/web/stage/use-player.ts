import { useEffect, useState } from 'preact/hooks';

const FRAME_MS = 260;
/** A long run skips frames so as to play in about this time. */
const LONGEST_PLAY_MS = 40_000;
const FASTEST_TICK_MS = 40;

export interface Player {
  playing: boolean;
  /** Plays up to a frame, within `withinMs` if it can. */
  play(until: number, withinMs?: number): void;
  pause(): void;
}

export function usePlayer(frame: number, seek: (frame: number) => void): Player {
  const [goal, setGoal] = useState<{ until: number; withinMs: number; from?: number } | null>(null);
  const playing = goal !== null && frame < goal.until;
  useEffect(() => {
    if (!goal) return undefined;
    if (!playing) {
      setGoal(null);
      return undefined;
    }
    goal.from ??= frame;
    const frameMs = Math.min(FRAME_MS, goal.withinMs / (goal.until - goal.from));
    const stride = Math.ceil(FASTEST_TICK_MS / frameMs);
    const timer = setTimeout(() => seek(Math.min(goal.until, frame + stride)), frameMs * stride);
    return () => clearTimeout(timer);
  }, [frame, goal]);
  return {
    playing,
    play: (until, withinMs = LONGEST_PLAY_MS) => setGoal({ until, withinMs }),
    pause: () => setGoal(null),
  };
}
