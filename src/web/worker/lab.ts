// The worker. All that is slow, or needs the tokenizer or the schema, happens here.

import { expose } from 'comlink';
import { InputError } from '../../base/errors';
import { cpuBackend } from '../../kv/host/store';
import { tokenize } from '../../models/copy/tokenizer';
import type { RunProgress } from '../../run/progress';
import { runScenario } from '../../run/scenario';
import { checkFileSize, decodeText, parseJson } from '../../scenario/json';
import { planScenario } from '../../scenario/plan';
import type { ScenarioFile } from '../../scenario/types';
import { matrixRow, wholeMatrix } from '../../tools/matrix/matrix';
import { runControls } from '../../tools/matrix/run-controls';
import type { TrafficOptions } from '../../tools/replay/traffic';
import { judge } from '../../tools/workshop/judge';
import { openWorkshop, readProgress } from '../../tools/workshop/pack';
import type { Progress } from '../../tools/workshop/schema';
import { solve } from '../../tools/workshop/solve';
import { backendFor } from './backends';
import { recordRun } from './record';
import type { Answer, ComputeChoice, Recording } from './recording';

const BREATH_MS = 40;
const cancelled = new Set<number>();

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

/** A JSON file as written, once `check` has found nothing wrong with it. */
function readChecked<T>(bytes: Uint8Array, check: (file: unknown) => unknown): Promise<Answer<T>> {
  return answer(() => {
    checkFileSize(bytes.length);
    const file = parseJson(decodeText(bytes));
    check(file);
    return file as T;
  });
}

const lab = {
  run: (
    job: number,
    scenario: unknown,
    choice: ComputeChoice,
    onProgress: (progress: RunProgress) => void,
  ): Promise<Answer<Recording>> =>
    answer(() => recordRun(planScenario(scenario), () => backendFor(choice), breather(job, onProgress))),
  readScenario: (bytes: Uint8Array) => readChecked<ScenarioFile>(bytes, planScenario),
  readPack: (bytes: Uint8Array, classCode: string) =>
    readChecked<unknown>(bytes, (file) => openWorkshop(file ?? 'null', classCode)),
  readProgress: (bytes: Uint8Array) => readChecked<Progress>(bytes, readProgress),
  openWorkshop: (file: unknown, classCode: string) => answer(() => openWorkshop(file, classCode)),
  judge,
  solve,
  digestsOnCpu: async (scenario: unknown) =>
    (await runScenario(planScenario(scenario), cpuBackend)).lanes.map((lane) => lane.digest),
  readDeployment: (file: File) => answer(async () => (await import('./deployment')).readLog(file)),
  replay: (
    job: number,
    file: File,
    sizes: unknown,
    options: TrafficOptions,
    onProgress: (progress: RunProgress) => void,
  ) => {
    const breathe = breather(job, onProgress);
    const report = (fraction: number): Promise<void> => breathe(() => ({ fraction, label: 'Replaying' }));
    return answer(async () => (await import('./deployment')).replayFile(file, sizes, options, report));
  },
  wholeMatrix,
  matrixRow,
  runControls,
  countTokens: (text: string): number => tokenize(text).length,
  cancel: (job: number): void => void cancelled.add(job),
};

export type Lab = typeof lab;
expose(lab);
