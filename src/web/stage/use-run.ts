import { useContext, useEffect, useMemo, useRef, useState } from 'preact/hooks';
import type { Problem } from '../../base/errors';
import type { RunProgress } from '../../run/progress';
import { ComputeContext } from '../shell/compute';
import { type Job, lab, startJob } from '../worker/client';
import { MODEL_NOT_LOADED, type Recording } from '../worker/recording';
import { Playback } from './playback/playback';

/** Waits out a burst of typing. */
const SETTLE_MS = 120;
const KEPT_RUNS = 6;
const finished = new Map<string, Playback>();

export interface Run {
  /** The last good run. It stays while another is under way or refused. */
  playback: Playback | null;
  /** Whether that is the run of the scenario asked for. */
  current: boolean;
  progress: RunProgress | null;
  problems: Problem[];
  /** The scenario is sound so far, and waits for the user to load its model. */
  needsModel: boolean;
  cancelled: boolean;
  cancel(): void;
  retry(): void;
}

interface Attempt {
  key: string;
  progress?: RunProgress;
  problems?: Problem[];
  cancelled?: boolean;
}

/** Runs a scenario in the worker, and again whenever it changes. */
export function useRun(scenario: unknown): Run {
  const compute = useContext(ComputeContext);
  const key = useMemo(() => JSON.stringify({ scenario, compute }), [scenario, compute]);
  const [attempt, setAttempt] = useState<Attempt>({ key });
  const [tries, setTries] = useState(0);
  const lastGood = useRef<Playback | null>(null);
  const stop = useRef<() => void>(() => undefined);

  useEffect(() => {
    if (finished.has(key)) return undefined;
    let job: Job<Recording> | undefined;
    let wanted = true;
    const start = async (): Promise<void> => {
      job = startJob(
        (id, onProgress) => lab.run(id, JSON.parse(key).scenario, compute, onProgress),
        (progress) => wanted && setAttempt({ key, progress }),
      );
      const answer = await job.answer;
      if (!wanted) return;
      wanted = false;
      if ('value' in answer) keep(key, new Playback(answer.value));
      setAttempt('value' in answer ? { key } : { key, problems: answer.problems });
    };
    const timer = setTimeout(start, lastGood.current ? SETTLE_MS : 0);
    stop.current = () => {
      wanted = false;
      clearTimeout(timer);
      job?.cancel();
    };
    // The last problems stay up until the new verdict on the input is in, so that they do not flicker.
    setAttempt(({ problems }) => ({ key, problems, progress: { fraction: 0, label: 'Starting' } }));
    return stop.current;
  }, [key, tries]);

  const playback = finished.get(key);
  lastGood.current = playback ?? lastGood.current;
  const pending: Partial<Attempt> = playback ? {} : attempt;
  const needsModel = pending.problems?.[0]?.message === MODEL_NOT_LOADED.message;
  return {
    playback: lastGood.current,
    current: playback !== undefined,
    progress: pending.progress ?? null,
    problems: needsModel ? [] : (pending.problems ?? []),
    needsModel,
    cancelled: pending.cancelled ?? false,
    cancel() {
      stop.current();
      setAttempt({ key, cancelled: true });
    },
    retry() {
      setAttempt({ key });
      setTries((before) => before + 1);
    },
  };
}

/** For when other weights have been loaded under the same name. */
export function forgetRuns(): void {
  for (const [key, playback] of finished) if (playback.trained) finished.delete(key);
}

function keep(key: string, playback: Playback): void {
  finished.set(key, playback);
  for (const old of [...finished.keys()].slice(0, -KEPT_RUNS)) finished.delete(old);
}
