import { sha256 } from '@noble/hashes/sha2.js';
import { bytesToHex, utf8ToBytes } from '@noble/hashes/utils.js';
import { CostMeter } from '../audit/cost';
import { leakedTokens, type RequestReport } from '../audit/report';
import type { LaneResult, RequestResult, RunResult } from '../audit/results';
import { required } from '../base/required';
import { textPieces } from '../base/text-pieces';
import { cpuBackend } from '../kv/cpu/backend';
import { type Backend, GpuUnavailableError } from '../kv/pools';
import { tokenBytes } from '../models/copy/tokenizer';
import type { EngineConfig } from '../protocol/config';
import { deploymentOf, expectationFor } from '../scenario/lanes';
import type { Lane, Plan, Scenario } from '../scenario/types';
import { type LaneObserver, runLane } from './lane';
import { stopIndex } from './replies';

/** Called as each lane starts. A lane starts again if the cpu has to take over. */
export type ObserveLane = (lane: number) => LaneObserver;

export function configOf(scenario: Scenario, lane: Lane): EngineConfig {
  return { ...deploymentOf(scenario, lane), rejection: lane.rejection, defences: lane.defences };
}

/** Runs the lanes one after another, so that only one lane's pools are in memory. */
export async function runScenario(plan: Plan, backend: Backend, observe?: ObserveLane): Promise<RunResult> {
  const lanes: LaneResult[] = [];
  for (const [index, lane] of plan.scenario.lanes.entries()) {
    lanes.push(await runScenarioLane(plan, lane, backend, observe?.(index)));
  }
  const { title, description } = plan.scenario;
  return { title, description, backend: backend.name, backendDetail: backend.detail ?? null, lanes };
}

/** Runs on WebGPU if it can be had and lasts. Otherwise the cpu runs it from the start, and the result says why. */
export async function runWithFallback(plan: Plan, openGpu: () => Promise<Backend>, observe?: ObserveLane) {
  try {
    return await runScenario(plan, await openGpu(), observe);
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
): Promise<LaneResult> {
  const config = configOf(plan.scenario, lane);
  const hash = sha256.create();
  const meter = new CostMeter();
  const onStep: LaneObserver['onStep'] = (step, state) => {
    hash.update(utf8ToBytes(JSON.stringify(step)));
    for (const event of step.events) meter.observe(event, step.atMs);
    return observer.onStep?.(step, state);
  };
  const schedule = lane.schedule && {
    steps: lane.schedule,
    field: `lanes[${plan.scenario.lanes.indexOf(lane)}].schedule`,
  };
  const pools = await backend.createPools(config);
  try {
    const reports = await runLane(config, plan.requests, pools, { ...observer, onStep }, schedule);
    const requests = reports.map((report) => describeRequest(plan, lane, report));
    return { name: lane.name, config, digest: bytesToHex(hash.digest()), cost: meter.read(), requests };
  } finally {
    pools.destroy();
  }
}

function describeRequest(plan: Plan, lane: Lane, report: RequestReport): RequestResult {
  const { id, tenant, stop } = required(plan.requests[report.request], 'request');
  const tenantsOf = (requests: (number | null)[]): string[] =>
    [...new Set(requests.flatMap((request) => plan.requests[request ?? -1]?.tenant ?? []))].sort();
  return {
    ...report,
    id,
    tenant,
    pieces: replyPieces(report, stop),
    exposedTenants: tenantsOf(report.exposedRequests),
    leakedTenants: tenantsOf(leakedTokens(report).map((token) => token.source.origin)),
    expected: expectationFor(lane, id) ?? null,
  };
}

function replyPieces(report: RequestReport, stop: string[]): string[] {
  const pieces = textPieces(report.tokens.map(({ token }) => tokenBytes(token)));
  // A stop string can begin in the middle of a token.
  let remaining = stopIndex(pieces.join(''), stop) ?? Number.POSITIVE_INFINITY;
  return pieces.slice(0, report.replyTokens).map((piece) => {
    const kept = piece.slice(0, Math.max(0, remaining));
    remaining -= piece.length;
    return kept;
  });
}
