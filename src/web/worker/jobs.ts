import { InputError } from '../../base/errors';
import type { Answer } from './recording';

const BREATH_MS = 40;
const underWay = new Map<number, AbortController>();

export async function answer<T>(work: () => T | Promise<T>): Promise<Answer<T>> {
  try {
    return { value: await work() };
  } catch (error) {
    if (error instanceof InputError) return { problems: error.problems };
    throw error;
  }
}

/** Work that `cancelJob` can end. */
export async function answerJob<T>(job: number, work: (signal: AbortSignal) => Promise<T>): Promise<Answer<T>> {
  const controller = new AbortController();
  underWay.set(job, controller);
  try {
    return await answer(() => work(controller.signal));
  } finally {
    underWay.delete(job);
  }
}

export const jobsUnderWay = (): number => underWay.size;

export function cancelJob(job: number): void {
  underWay.get(job)?.abort(new Error('Cancelled'));
}

/** Now and then reports progress, and lets the worker hear that the job was cancelled. Lanes that run together wait together. */
export function breather<Progress>(signal: AbortSignal, onProgress: (progress: Progress) => void) {
  let lastMs = performance.now();
  let breath: Promise<void> | undefined;
  return async (progress: () => Progress): Promise<void> => {
    if (!breath && performance.now() - lastMs > BREATH_MS) {
      onProgress(progress());
      breath = new Promise((resume) => setTimeout(resume)).then(() => {
        [breath, lastMs] = [undefined, performance.now()];
      });
    }
    await breath;
    signal.throwIfAborted();
  };
}
