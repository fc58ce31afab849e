import { sha256 } from '@noble/hashes/sha2.js';
import { bytesToHex, utf8ToBytes } from '@noble/hashes/utils.js';
import { CostMeter } from '../audit/cost';
import type { LaneResult, RunResult } from '../audit/results';
import { cpuBackend } from '../kv/host/store';
import { storeBytes } from '../kv/layout';
import type { Backend } from '../kv/store';
import { GpuUnavailableError } from '../kv/store';
import { copyModel } from '../models/copy/model';
import type { Model } from '../models/model';
import type { EngineConfig } from '../protocol/config';
import type { Sample, TraceStep } from '../protocol/events';
import { workersOf } from '../protocol/fleet';
import { isTrained } from '../protocol/models';
import { deploymentOf } from '../scenario/lanes';
import { checkScenario, planWith } from '../scenario/plan';
import type { Lane, Plan, Scenario } from '../scenario/types';
import { describeRequest } from './describe';
import type { LaneJob, LaneObserver } from './lane';
import { runLane } from './lane';
import { layoutOf } from './machine';
import { runOverlapped } from './overlap';
import { openPolicy, type PolicySource } from './policy/open';

/** Called as each lane starts. A lane starts again if the cpu has to take over. */
export type ObserveLane = (lane: number) => LaneObserver;

/** A plan, with the model whose tokenizer made it. Without one, that was the copy model. */
export interface Runnable extends Plan {
  model?: Model;
  /** A policy that was given to lanes from outside their scenario. */
  givenPolicy?: PolicySource;
}

export type WithModel = Runnable & { model: Model };

export function modelOf({ scenario, model }: Runnable): Model {
  if (!model && isTrained(scenario.model)) throw new TypeError('A trained model’s plan came without the model');
  return model ?? copyModel;
}

/** Another scenario, for the same model. */
export function replan(plan: Runnable, scenario: unknown): Runnable {
  return {
    ...planWith(checkScenario(scenario), modelOf(plan).tokenizer),
    model: plan.model,
    givenPolicy: plan.givenPolicy,
  };
}

export function configOf(scenario: Scenario, lane: Lane): EngineConfig {
  const deployment = deploymentOf(scenario, lane);
  return {
    ...deployment,
    workers: workersOf(deployment),
    rejection: lane.rejection,
    defences: lane.defences,
    ...(lane.bugs?.length && { bugs: lane.bugs }),
    ...(lane.policy !== undefined && { hasPolicy: true }),
  };
}

export function policyOf({ scenario, givenPolicy }: Omit<Runnable, 'requests'>, lane: Lane): PolicySource | undefined {
  if (lane.policy === undefined) return undefined;
  if (lane.policy === givenPolicy?.source) return givenPolicy;
  return { source: lane.policy, field: `lanes[${scenario.lanes.indexOf(lane)}].policy` };
}

export function jobOf(plan: Runnable, lane: Lane): LaneJob {
  const { scenario, requests, givenPolicy } = plan;
  const policy = policyOf(plan, lane);
  const schedule = lane.schedule && {
    steps: lane.schedule,
    field: `lanes[${scenario.lanes.indexOf(lane)}].schedule`,
    isLoose: policy !== undefined && policy === givenPolicy,
  };
  return { config: configOf(scenario, lane), model: modelOf(plan), requests, schedule, policy };
}

export function checkPools(scenario: Scenario, model: Model): void {
  model.checkFits?.(scenario.lanes.map((lane) => configOf(scenario, lane)));
}

/** The weights are loaded last, so that a mistake costs no download. */
export async function prepareModel(plan: Runnable): Promise<void> {
  checkPools(plan.scenario, modelOf(plan));
  await modelOf(plan).prepare?.();
}

export async function runScenario(plan: Runnable, backend: Backend, observe?: ObserveLane): Promise<RunResult> {
  const { title, description } = plan.scenario;
  const model = modelOf(plan);
  if (backend.name !== 'symbolic') await prepareModel(plan);
  const lanes = await runOverlapped(
    backend,
    plan.scenario.lanes.map((lane, index) => ({
      bytes: storeBytes(layoutOf(configOf(plan.scenario, lane), model)),
      run: (signal) => runScenarioLane(plan, lane, backend, observe?.(index), signal),
    })),
    model.trained,
  );
  return { title, description, model: model.name, backend: backend.name, backendDetail: backend.detail ?? null, lanes };
}

/** Runs on what opens, if it does and lasts. Otherwise the cpu runs it from the start, and the result says why. */
export async function runWithFallback(
  plan: Runnable,
  openBackend: () => Promise<Backend>,
  observe?: ObserveLane,
): Promise<RunResult> {
  try {
    return await runScenario(plan, await openBackend(), observe);
  } catch (error) {
    if (!(error instanceof GpuUnavailableError)) throw error;
    return runScenario(plan, { ...cpuBackend, detail: error.message }, observe);
  }
}

export async function runScenarioLane(
  plan: Runnable,
  lane: Lane,
  backend: Backend,
  observer: LaneObserver = {},
  signal?: AbortSignal,
): Promise<LaneResult> {
  const job = jobOf(plan, lane);
  const { config, model } = job;
  const digest = new Digest(model.trained);
  const meter = new CostMeter();
  const onStep: LaneObserver['onStep'] = (step, state) => {
    signal?.throwIfAborted();
    digest.add(step);
    for (const event of step.events) meter.observe(event, step.atMs);
    return observer.onStep?.(step, state);
  };
  const served = await runLane(job, backend, { ...observer, onStep });
  const requests = served.map((each) => describeRequest(plan, model.tokenizer, lane, each));
  const decisions = job.policy && Object.keys(await openPolicy(job.policy));
  return {
    name: lane.name,
    config,
    ...(decisions && { decisions }),
    digest: digest.read(),
    cost: meter.read(),
    requests,
  };
}

/** SHA-256 of a lane's events and tokens. */
class Digest {
  private readonly hash = sha256.create();

  constructor(private readonly trained: boolean) {}

  add(step: TraceStep): void {
    this.hash.update(utf8ToBytes(JSON.stringify(step, this.trained ? withoutRounding : undefined)));
  }

  read(): string {
    return bytesToHex(this.hash.digest());
  }
}

/** Leaves out what depends on the last bits of a trained model's numbers, so that back ends agree where their tokens do. */
function withoutRounding(key: string, value: unknown): unknown {
  if (key === 'checksum') return undefined;
  return key === 'samples' ? (value as Sample[]).map(({ request, token }) => ({ request, token })) : value;
}
