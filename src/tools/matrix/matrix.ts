// Each failure against each defence. Every cell is a run.
import type { Cost } from '../../audit/cost';
import type { LaneResult } from '../../audit/results';
import { remembered } from '../../base/collections';
import { required } from '../../base/required';
import { cpuBackend, symbolicBackend } from '../../kv/host/store';
import type { Backend } from '../../kv/store';
import { runScenarioLane } from '../../run/scenario';
import { BUILT_INS } from '../../scenario/built-ins';
import { checkScenario, planScenario } from '../../scenario/plan';
import type { Plan, ScenarioFile } from '../../scenario/types';
import { nameOfCombination, withAndWithout } from './combine';
import { DEFENCES, type Defence } from './defences';
import { FAILURES } from './failures';
import type { Cell, MatrixRow } from './rows';
import { costWorkload } from './workload';

/** A defence changes no prompt, so each scenario's requests are planned once. */
const planned = new WeakMap<ScenarioFile, Plan['requests']>();

function runDefended(file: ScenarioFile, defences: readonly Defence[], backend: Backend): Promise<LaneResult> {
  const scenario = checkScenario(withAndWithout(file, defences));
  const requests = remembered(planned, file, () => planScenario(file).requests);
  return runScenarioLane({ scenario, requests }, required(scenario.lanes[1], 'defended lane'), backend);
}

const undefendedCosts = new WeakMap<ScenarioFile, Promise<Cost>>();

/** The cpu gives the GPU's results, and is quicker over so many tiny runs. */
export async function matrixRow(
  defences: readonly Defence[],
  backend: Backend = cpuBackend,
  failures = FAILURES,
): Promise<MatrixRow> {
  const defence = nameOfCombination(defences);
  const cells: Cell[] = [];
  for (const { scenario, victim } of failures) {
    const lane = await runDefended(required(BUILT_INS.get(scenario), scenario), defences, backend);
    const { verdict, alarms } = required(
      lane.requests.find(({ id }) => id === victim),
      victim,
    );
    cells.push({ scenario, defence, verdict, logged: alarms.length > 0 && verdict !== 'caught' });
  }
  const workload = costWorkload(defences);
  const costWith = async (some: readonly Defence[]): Promise<Cost> =>
    (await runDefended(workload, some, symbolicBackend)).cost;
  const cost = await costWith(defences.map((each) => ({ ...each, change: each.changeAtScale ?? each.change })));
  return { defence, cells, cost, undefended: await remembered(undefendedCosts, workload, () => costWith([])) };
}

export async function wholeMatrix(): Promise<MatrixRow[]> {
  const rows = [await matrixRow([])];
  for (const defence of DEFENCES) rows.push(await matrixRow([defence]));
  return rows;
}
