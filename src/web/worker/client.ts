import { proxy, wrap } from 'comlink';
import type { RunProgress } from '../../run/progress';
import type { Lab } from './lab';
import LabWorker from './lab?worker';
import type { Answer } from './recording';

const worker = new LabWorker();
export const lab = wrap<Lab>(worker);

const crashed = new Promise<never>((_resolve, reject) => {
  worker.addEventListener('error', () => reject(new Error('its worker did not load. Reload the page')));
});

let jobs = 0;

export interface Job<T> {
  answer: Promise<Answer<T>>;
  cancel(): void;
}

/** Starts a long call in the worker. Any failure comes back as a problem to show. */
export function startJob<T, Progress = RunProgress>(
  call: (job: number, onProgress: (progress: Progress) => void) => Promise<Answer<T>>,
  onProgress: (progress: Progress) => void = () => undefined,
): Job<T> {
  const job = ++jobs;
  let ended = false;
  const answer = Promise.race([call(job, proxy(onProgress)), crashed])
    .catch((error: Error) => ({ problems: [{ field: '', message: `The simulation failed: ${error.message}.` }] }))
    .finally(() => {
      ended = true;
    });
  return { answer, cancel: () => void (ended || lab.cancel(job)) };
}
