import type { RunProgress } from '../../run/progress';
import { measureMachine } from '../../tools/measure/measure';
import { openGpu } from './backends';
import { jobsUnderWay } from './jobs';
import { browserThreads } from './threads';

const LOOK_EVERY_MS = 200;

export async function measureHere(signal: AbortSignal, onProgress: (progress: RunProgress) => void) {
  const report = async (progress: RunProgress, pauseMs = 0): Promise<void> => {
    onProgress(progress);
    // Lets the worker hear that the job was cancelled.
    await new Promise((resume) => setTimeout(resume, pauseMs));
    signal.throwIfAborted();
  };
  // It would share the machine with any other job, and measure too little.
  while (jobsUnderWay() > 1)
    await report({ fraction: 0, label: 'Waiting for the run under way to end' }, LOOK_EVERY_MS);
  return measureMachine(openGpu, browserThreads(), report);
}
