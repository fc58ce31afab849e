import { sha256 } from '@noble/hashes/sha2.js';
import { bytesToHex, utf8ToBytes } from '@noble/hashes/utils.js';
import { CostMeter } from '../audit/cost';
import { leakedTokens } from '../audit/report';
import type { LaneResult, RequestResult, RunResult } from '../audit/results';
import { required } from '../base/required';
import { cpuBackend } from '../kv/host/store';
import { storeBytes } from '../kv/layout';
import type { Backend } from '../kv/store';
import { GpuUnavailableError } from '../kv/store';
import { copyModel } from '../models/copy/model';
import type { EngineConfig } from '../protocol/config';
import { workersOf } from '../protocol/config';
import { deploymentOf, expectationFor } from '../scenario/lanes';
import type { Lane, Plan, Scenario } from '../scenario/types';
import type { LaneObserver, Served } from './lane';
import { runLane } from './lane';
import { layoutOf } from './machine';
import { runOverlapped } from './overlap';

/** Called as each lane starts. A lane starts again if the cpu has to take over. */
export type ObserveLane = (lane: number) => LaneObserver;

export function configOf(scenario: Scenario, lane: Lane): EngineConfig {
  const deployment = deploymentOf(scenario, lane);
  return { ...deployment, workers: workersOf(deployment), rejection: lane.rejection, defences: lane.defences };
}

export async function runScenario(plan: Plan, backend: Backend, observe?: ObserveLane): Promise<RunResult> {
  const { title, description } = plan.scenario;
  const lanes = await runOverlapped(
    backend,
    plan.scenario.lanes.map((lane, index) => ({
      bytes: storeBytes(layoutOf(configOf(plan.scenario, lane), copyModel)),
      run: (signal) => runScenarioLane(plan, lane, backend, observe?.(index), signal),
    })),
  );
  return { title, description, backend: backend.name, backendDetail: backend.detail ?? null, lanes };
}

/** Runs on what opens, if it does and lasts. Otherwise the cpu runs it from the start, and the result says why. */
export async function runWithFallback(
  plan: Plan,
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
  plan: Plan,
  lane: Lane,
  backend: Backend,
  observer: LaneObserver = {},
  signal?: AbortSignal,
): Promise<LaneResult> {
  const config = configOf(plan.scenario, lane);
  const hash = sha256.create();
  const meter = new CostMeter();
  const onStep: LaneObserver['onStep'] = (step, state) => {
    signal?.throwIfAborted();
    hash.update(utf8ToBytes(JSON.stringify(step)));
    for (const event of step.events) meter.observe(event, step.atMs);
    return observer.onStep?.(step, state);
  };
  const schedule = lane.schedule && {
    steps: lane.schedule,
    field: `lanes[${plan.scenario.lanes.indexOf(lane)}].schedule`,
  };
  const served = await runLane({ config, model: copyModel, requests: plan.requests, schedule }, backend, {
    ...observer,
    onStep,
  });
  const requests = served.map((each) => describeRequest(plan, lane, each));
  return { name: lane.name, config, digest: bytesToHex(hash.digest()), cost: meter.read(), requests };
}

function describeRequest(plan: Plan, lane: Lane, { report, pieces }: Served): RequestResult {
  const { id, tenant } = required(plan.requests[report.request], 'request');
  const tenantsOf = (requests: (number | null)[]): string[] =>
    [...new Set(requests.flatMap((request) => plan.requests[request ?? -1]?.tenant ?? []))].sort();
  return {
    ...report,
    id,
    tenant,
    pieces,
    exposedTenants: tenantsOf(report.exposedRequests),
    leakedTenants: tenantsOf(leakedTokens(report).map((token) => token.source.origin)),
    expected: expectationFor(lane, id) ?? null,
  };
}
