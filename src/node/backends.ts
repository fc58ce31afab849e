import { spawnSync } from 'node:child_process';
import { createRequire } from 'node:module';
import { pathToFileURL } from 'node:url';
import type { RunResult } from '../audit/results';
import { inputError } from '../base/errors';
import { count } from '../base/format';
import { cpuBackend, symbolicBackend } from '../kv/host/store';
import { type Backend, GpuUnavailableError } from '../kv/store';
import { type GpuBackend, openGpuBackend, requirePromptAnswers } from '../kv/webgpu/backend';
import { ProgressMeter } from '../run/progress';
import type { ObserveLane, Runnable } from '../run/scenario';
import { runScenario, runWithFallback } from '../run/scenario';
import type { ReportProgress } from './progress';

export const BACKEND_CHOICES = ['auto', 'webgpu', 'cpu', 'symbolic'] as const;
export type BackendChoice = (typeof BACKEND_CHOICES)[number];

/** Dawn crashes if its entry object is collected while a device lives. */
let dawn: GPU | undefined;

async function openDawn(): Promise<GpuBackend> {
  const address = findDawn();
  if (!dawn && !hasAdapter(address)) throw new GpuUnavailableError('Dawn found no WebGPU adapter');
  dawn ??= (await import('webgpu')).create([]);
  return openGpuBackend(dawn);
}

function findDawn(): string {
  try {
    return pathToFileURL(createRequire(import.meta.url).resolve('webgpu')).href;
  } catch {
    throw new GpuUnavailableError('WebGPU in Node needs Dawn: install the "webgpu" package beside kv-leak-lab');
  }
}

/** Asks in a process of its own: without a driver, Dawn prints native warnings, and with a bad one it can crash. */
function hasAdapter(address: string): boolean {
  const probe = 'const gpu = (await import(process.argv[1])).create([]); process.exit(+!(await gpu.requestAdapter()));';
  const options = { stdio: 'ignore', timeout: 20_000 } as const;
  return spawnSync(process.execPath, ['--input-type=module', '--eval', probe, address], options).status === 0;
}

/** A software adapter does the CPU's work more slowly, and so does one that is slow to answer. */
async function openDawnIfQuicker(): Promise<Backend> {
  const backend = await openDawn();
  if (backend.isSoftware) throw new GpuUnavailableError(`quicker than WebGPU on ${backend.detail}`);
  await requirePromptAnswers(backend);
  return backend;
}

export type Runner = (plan: Runnable, report: ReportProgress) => Promise<RunResult>;

/** Opens the back end once, however many plans it then runs. */
export function runnerFor(choice: BackendChoice): Runner {
  let opened: Promise<Backend> | undefined;
  const open = (): Promise<Backend> => {
    opened ??= choice === 'auto' ? openDawnIfQuicker() : openDawn();
    return opened;
  };
  return async (plan, report) => {
    const observe = observeProgress(plan, report);
    if (choice === 'auto') return runWithFallback(plan, open, observe);
    if (choice !== 'webgpu') return runScenario(plan, choice === 'cpu' ? cpuBackend : symbolicBackend, observe);
    try {
      return await runScenario(plan, await open(), observe);
    } catch (error) {
      if (!(error instanceof GpuUnavailableError)) throw error;
      throw inputError(`${error.message}. Use the cpu back end.`, '--backend');
    }
  };
}

function observeProgress(plan: Runnable, report: ReportProgress): ObserveLane {
  const meter = new ProgressMeter(plan);
  return (lane) => {
    const advance = meter.lane(lane);
    return {
      onStep(step) {
        advance(step);
        report(() => `${meter.read().label}; at ${count(step.atMs)} simulated ms`);
      },
    };
  };
}
