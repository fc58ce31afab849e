// The worker. All that is slow, or needs the tokenizer or the schema, happens here.

import { expose } from 'comlink';
import { InputError } from '../../base/errors';
import { cpuBackend } from '../../kv/host/store';
import { tokenize } from '../../models/copy/tokenizer';
import type { RunProgress } from '../../run/progress';
import { modelOf, runScenario } from '../../run/scenario';
import { isEditable } from '../../scenario/editable';
import { UNKNOWN_FIELD } from '../../scenario/fields';
import { checkScenario, planScenario } from '../../scenario/plan';
import type { ScenarioFile } from '../../scenario/types';
import type { Choices } from '../../tools/replay/read/choices';
import type { Challenge, Entries } from '../../tools/workshop/schema';
import type { Values } from '../../tools/workshop/template';
import { backendFor } from './backends';
import { answer, answerJob, breather, cancelJob } from './jobs';
import { isLoaded, load, planOnPage } from './models';
import { recordRun } from './record';
import type { Answer, ComputeChoice, Recording } from './recording';
import type { ReplayOrder } from './replay';
import type { PickedFiles } from './trained/load';
import type { ChatStream } from './trained/run-chat';

type Calls = Record<string, (...given: never[]) => unknown>;

/** The calls of a module whose code is fetched at the first of them. */
function callsOf<Module extends Calls>(load: () => Promise<Module>) {
  return <Name extends keyof Module>(name: Name) =>
    async (...given: Parameters<Module[Name]>): Promise<Awaited<ReturnType<Module[Name]>>> =>
      Reflect.apply((await load())[name] as Calls[string], undefined, given) as Awaited<ReturnType<Module[Name]>>;
}

const later = callsOf(() => import('./tools'));
const forTrainers = callsOf(() => import('./trainer-tools'));
const inside = callsOf(() => import('./inside/session'));

/** The story opens no file, so it does not wait for the tables that tell encodings apart. */
async function readJson(bytes: Uint8Array): Promise<unknown> {
  const { checkFileSize, readJsonFile } = await import('../../scenario/json');
  checkFileSize(bytes.length);
  return readJsonFile(bytes);
}

/** A JSON file as written, once `check` has found nothing wrong with it. */
function readChecked<T>(bytes: Uint8Array, check: (file: unknown) => unknown): Promise<Answer<T>> {
  return answer(async () => {
    const file = await readJson(bytes);
    await check(file);
    return file as T;
  });
}

/** A draft that was saved with a mistake opens again, and the form shows the mistake. An unknown field has no place there. */
function checkOpens(file: unknown): void {
  try {
    checkScenario(file);
  } catch (error) {
    const mendable =
      error instanceof InputError &&
      !error.problems.some(({ field, message }) => field === 'version' || message.startsWith(UNKNOWN_FIELD));
    if (!mendable || !isEditable(file)) throw error;
  }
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
  search: (job: number, scenario: unknown, lane: number, onStates: (states: number) => void) =>
    answerJob(job, async (signal) => {
      const breathe = breather(signal, onStates);
      return (await import('./search')).searchLane(planOnPage(scenario), lane, (states) => breathe(() => states));
    }),
  readScenario: (bytes: Uint8Array) => readChecked<ScenarioFile>(bytes, checkOpens),
  readPack: (bytes: Uint8Array, classCode: string) =>
    readChecked<unknown>(bytes, (file) => later('checkPackFile')(file, classCode)),
  readProgress: (bytes: Uint8Array) => answer(async () => later('readProgress')(await readJson(bytes))),
  openWorkshop: (file: unknown, classCode: string) => answer(() => later('openWorkshop')(file, classCode)),
  judge: later('judge'),
  judgeExercise: (job: number, challenge: Challenge, variables: Values, entries: Entries) =>
    answerJob(job, (signal) => {
      const breathe = breather(signal, () => undefined);
      return later('judge')(challenge, variables, entries, () => breathe(() => undefined));
    }),
  answerKey: forTrainers('answerKey'),
  startingLogs: forTrainers('startingLogs'),
  classResults: forTrainers('classResults'),
  digestsOnCpu: async (scenario: unknown) =>
    (await runScenario(planScenario(scenario), cpuBackend)).lanes.map((lane) => lane.digest),
  readDeployment: (file: File) => answer(async () => (await import('./deployment')).readLog(file)),
  previewTrace: (file: File, choices: Choices) =>
    answer(async () => (await import('./replay')).previewFile(file, choices)),
  replay: (job: number, order: ReplayOrder, onProgress: (progress: RunProgress) => void) =>
    answerJob(job, async (signal) => {
      const breathe = breather(signal, onProgress);
      const report = (fraction: number): Promise<void> => breathe(() => ({ fraction, label: 'Replaying' }));
      return (await import('./replay')).replayFiles(order, report);
    }),
  measure: (job: number, onProgress: (progress: RunProgress) => void) =>
    answerJob(job, async (signal) => (await import('./measure')).measureHere(signal, onProgress)),
  wholeMatrix: later('wholeMatrix'),
  matrixRow: later('matrixRow'),
  runControls: later('runControls'),
  openPool: inside('openPool'),
  continueReply: inside('continueReply'),
  drawPool: inside('drawPool'),
  describeSlot: inside('describeSlot'),
  closePool: inside('closePool'),
  countTokens: (text: string): number => tokenize(text).length,
  cancel: cancelJob,
};

export type Lab = typeof lab;
expose(lab);
