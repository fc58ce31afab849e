// The worker. All that is slow, or needs the tokenizer or the schema, happens here.
import { expose } from 'comlink';
import { matrixRow, wholeMatrix } from '../../defences/matrix';
import { runControls } from '../../defences/run-controls';
import { type GpuBackend, openGpuBackend } from '../../kv/webgpu/backend';
import { tokenize } from '../../model/tokenizer';
import { checkFileSize, decodeText, parseJson } from '../../scenario/json';
import { planScenario } from '../../scenario/plan';
import { InputError } from '../../scenario/problems';
import type { ScenarioFile } from '../../scenario/types';
import { recordRun } from './record';
import type { Answer, Recording, RunProgress } from './recording';

const BREATH_MS = 40;
const cancelled = new Set<number>();
let gpu: Promise<GpuBackend> | undefined;

/** Keeps one device for as long as it lives. A lost one needs a new adapter. */
function openGpu(): Promise<GpuBackend> {
  gpu ??= openGpuBackend(navigator.gpu).then((backend) => {
    void backend.device.lost.then(() => {
      gpu = undefined;
    });
    return backend;
  });
  return gpu;
}

/** Now and then reports progress, and lets the worker hear that the job was cancelled. */
function breather(job: number, onProgress: (progress: RunProgress) => void) {
  let lastMs = performance.now();
  return async (progress: () => RunProgress): Promise<void> => {
    if (performance.now() - lastMs > BREATH_MS) {
      onProgress(progress());
      await new Promise((resume) => setTimeout(resume));
      lastMs = performance.now();
    }
    if (cancelled.delete(job)) throw new Error('Cancelled');
  };
}

async function answer<T>(work: () => T | Promise<T>): Promise<Answer<T>> {
  try {
    return { value: await work() };
  } catch (error) {
    if (error instanceof InputError) return { problems: error.problems };
    throw error;
  }
}

const lab = {
  run: (job: number, scenario: unknown, onProgress: (progress: RunProgress) => void): Promise<Answer<Recording>> =>
    answer(() => recordRun(planScenario(scenario), openGpu, breather(job, onProgress))),
  /** The file as written, once it is known to be good. */
  readScenario: (bytes: Uint8Array): Promise<Answer<ScenarioFile>> =>
    answer(() => {
      checkFileSize(bytes.length);
      const scenario = parseJson(decodeText(bytes));
      planScenario(scenario);
      return scenario as ScenarioFile;
    }),
  wholeMatrix,
  matrixRow,
  runControls,
  countTokens: (text: string): number => tokenize(text).length,
  cancel: (job: number): void => void cancelled.add(job),
};

export type Lab = typeof lab;
expose(lab);
