// Each failure against each defence. Every cell is a run.
import type { Cost } from '../../audit/cost';
import type { LaneResult } from '../../audit/results';
import { required } from '../../base/required';
import { cpuBackend, symbolicBackend } from '../../kv/host/store';
import type { Backend } from '../../kv/store';
import type { Verdict } from '../../protocol/verdicts';
import { runScenarioLane } from '../../run/scenario';
import { BUILT_INS } from '../../scenario/built-ins';
import { planScenario } from '../../scenario/plan';
import type { ScenarioFile } from '../../scenario/types';
import { DEFENCES, type Defence, FAILURES, nameOfCombination, withAndWithout } from './catalogue';

export interface Cell {
  scenario: string;
  defence: string;
  /** Of the request that the failure would harm. */
  verdict: Verdict;
  /** A check failed, and the request was served all the same. */
  logged: boolean;
}

export interface MatrixRow {
  defence: string;
  cells: Cell[];
  cost: Cost;
}

/** Ordinary traffic of a realistic length, and one client that leaves while its pages are on the wire. */
const COST_WORKLOAD: ScenarioFile = {
  version: 1,
  deployment: { contextTokens: 16_384, pageTokens: 64, prefillPoolTokens: 32_768, decodePoolTokens: 32_768 },
  requests: [4_000, 8_000, 12_000, 16_000, 8_000].map((padToTokens, index) => ({
    id: `request-${index}`,
    tenant: `tenant-${index}`,
    prompt: '',
    padToTokens,
    maxTokens: 32,
    faults: index === 4 ? [{ kind: 'disconnect', afterMs: 55 }] : [],
  })),
  lanes: [{ name: 'cost', rejection: 'placeholder' }],
};

function runDefended(scenario: ScenarioFile, defences: readonly Defence[], backend: Backend): Promise<LaneResult> {
  const plan = planScenario(withAndWithout(scenario, defences));
  return runScenarioLane(plan, required(plan.scenario.lanes[1], 'defended lane'), backend);
}

/** The cpu gives the GPU's results, and is quicker over so many tiny runs. */
export async function matrixRow(defences: readonly Defence[], backend: Backend = cpuBackend): Promise<MatrixRow> {
  const defence = nameOfCombination(defences);
  const cells: Cell[] = [];
  for (const { scenario, victim } of FAILURES) {
    const lane = await runDefended(required(BUILT_INS.get(scenario), scenario), defences, backend);
    const { verdict, alarms } = required(
      lane.requests.find(({ id }) => id === victim),
      victim,
    );
    cells.push({ scenario, defence, verdict, logged: alarms.length > 0 && verdict !== 'caught' });
  }
  const atScale = defences.map((each) => ({ ...each, change: each.changeAtScale ?? each.change }));
  return { defence, cells, cost: (await runDefended(COST_WORKLOAD, atScale, symbolicBackend)).cost };
}

export async function wholeMatrix(): Promise<MatrixRow[]> {
  const rows = [await matrixRow([])];
  for (const defence of DEFENCES) rows.push(await matrixRow([defence]));
  return rows;
}
