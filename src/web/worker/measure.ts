import type { RunProgress } from '../../run/progress';
import { measureMachine } from '../../tools/measure/measure';
import { openGpu } from './backends';
import { browserThreads } from './threads';

export function measureHere(signal: AbortSignal, onProgress: (progress: RunProgress) => void) {
  return measureMachine(openGpu, browserThreads(), async (progress) => {
    onProgress(progress);
    // Lets the worker hear that the job was cancelled.
    await new Promise((resume) => setTimeout(resume));
    signal.throwIfAborted();
  });
}
