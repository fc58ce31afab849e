import { useEffect, useRef, useState } from 'preact/hooks';
import { useRemembered } from '../../shell/hooks/use-remembered';
import { type Job, lab, startJob } from '../../worker/client';
import type { Answer } from '../../worker/recording';
import type { Replayed, ReplayOrder } from '../../worker/replay';

interface Replaying {
  /** Only if it answers the order as it now stands. */
  answer?: Answer<Replayed>;
  progress: number | null;
  start(order: ReplayOrder): void;
  cancel(): void;
}

function isSame(a: ReplayOrder, b: ReplayOrder): boolean {
  return a.files === b.files && JSON.stringify([a.choices, a.on]) === JSON.stringify([b.choices, b.on]);
}

/** An answer is kept with its order, so that it can never stand beside another file or other sizes. */
export function useReplay(current: ReplayOrder): Replaying {
  const [last, setLast] = useRemembered<{ order: ReplayOrder; answer: Answer<Replayed> } | null>('replay', null);
  const [progress, setProgress] = useState<number | null>(null);
  const job = useRef<Job<Replayed> | null>(null);
  const cancel = (): void => {
    job.current?.cancel();
    job.current = null;
    setProgress(null);
  };
  useEffect(() => cancel, []);
  const start = async (order: ReplayOrder): Promise<void> => {
    cancel();
    setLast(() => null);
    if (order.files.length === 0) return;
    const started: Job<Replayed> = startJob(
      (id, onProgress) => lab.replay(id, order, onProgress),
      ({ fraction }) => job.current === started && setProgress(fraction),
    );
    job.current = started;
    setProgress(0);
    const answer = await started.answer;
    if (job.current !== started) return;
    setProgress(null);
    setLast(() => ({ order, answer }));
  };
  return { answer: last && isSame(last.order, current) ? last.answer : undefined, progress, start, cancel };
}
