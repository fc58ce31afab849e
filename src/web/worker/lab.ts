// The worker. All that is slow, or needs the tokenizer or the schema, happens here.

import { expose } from 'comlink';
import { cpuBackend } from '../../kv/host/store';
import { tokenize } from '../../models/copy/tokenizer';
import { isTrained } from '../../protocol/models';
import type { RunProgress } from '../../run/progress';
import { modelOf, runScenario } from '../../run/scenario';
import { checkFileSize, decodeText, parseJson } from '../../scenario/json';
import { checkScenario, planScenario } from '../../scenario/plan';
import type { ScenarioFile } from '../../scenario/types';
import { matrixRow, wholeMatrix } from '../../tools/matrix/matrix';
import { runControls } from '../../tools/matrix/run-controls';
import type { TrafficOptions } from '../../tools/replay/traffic';
import { judge } from '../../tools/workshop/judge';
import { openWorkshop, readProgress } from '../../tools/workshop/pack';
import type { Progress } from '../../tools/workshop/schema';
import { solve } from '../../tools/workshop/solve';
import { backendFor } from './backends';
import { answer, answerJob, breather, cancelJob } from './jobs';
import { isLoaded, load, planOnPage } from './models';
import { recordRun } from './record';
import type { Answer, ComputeChoice, Recording } from './recording';
import type { ChatStream } from './trained/chat';
import type { PickedFiles } from './trained/load';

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
    answerJob(job, (signal) => {
      const plan = planOnPage(scenario);
      return recordRun(plan, () => backendFor(choice, modelOf(plan)), breather(signal, onProgress));
    }),
  isLoaded,
  loadModel: (
    job: number,
    scenario: unknown,
    picked: PickedFiles | null,
    onProgress: (progress: RunProgress) => void,
  ) => answerJob(job, (signal) => load(scenario, picked, signal, onProgress)),
  runChat: (job: number, scenario: unknown, choice: ComputeChoice, onStreams: (streams: ChatStream[][]) => void) =>
    answerJob(job, async (signal) => {
      const plan = planOnPage(scenario);
      const { runChat } = await import('./trained/load');
      return runChat(plan, () => backendFor(choice, modelOf(plan)), breather(signal, onStreams));
    }),
  readScenario: (bytes: Uint8Array) =>
    readChecked<ScenarioFile>(bytes, (file) => isTrained(checkScenario(file).model) || planScenario(file)),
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
  ) =>
    answerJob(job, async (signal) => {
      const breathe = breather(signal, onProgress);
      const report = (fraction: number): Promise<void> => breathe(() => ({ fraction, label: 'Replaying' }));
      return (await import('./deployment')).replayFile(file, sizes, options, report);
    }),
  wholeMatrix,
  matrixRow,
  runControls,
  countTokens: (text: string): number => tokenize(text).length,
  cancel: cancelJob,
};

export type Lab = typeof lab;
expose(lab);
