// Each failure against each defence, and the leak against each of a customer's controls. Every result is a run.
import type { Cost } from '../../audit/cost';
import type { LaneResult } from '../../audit/results';
import { remembered } from '../../base/collections';
import { required } from '../../base/required';
import { cpuBackend, symbolicBackend } from '../../kv/host/store';
import type { Backend } from '../../kv/store';
import { runScenario, runScenarioLane } from '../../run/scenario';
import { BUILT_INS } from '../../scenario/built-ins';
import { checkScenario, planScenario } from '../../scenario/plan';
import type { Plan, ScenarioFile } from '../../scenario/types';
import { nameOfCombination, withAndWithout } from './combine';
import { CONTROLS, type Control, type ControlResult } from './controls';
import { DEFENCES, type Defence } from './defences';
import { FAILURES } from './failures';
import type { Cell, MatrixRow } from './rows';

/** A defence changes no prompt, so each scenario's requests are planned once. */
const planned = new WeakMap<ScenarioFile, Plan['requests']>();

/** Most of the fixes leave most lanes as they are, and those need not be run again. */
const undefendedRuns = new WeakMap<ScenarioFile, Map<Backend, Promise<LaneResult>>>();

function runDefended(file: ScenarioFile, defences: readonly Defence[], backend: Backend): Promise<LaneResult> {
  const run = (): Promise<LaneResult> => {
    const scenario = checkScenario(withAndWithout(file, defences));
    const requests = remembered(planned, file, () => planScenario(file).requests);
    return runScenarioLane({ scenario, requests }, required(scenario.lanes[1], 'defended lane'), backend);
  };
  const bugs = file.lanes[0]?.bugs ?? [];
  const changesNothing = defences.every(({ change }) => change.fixes?.every((bug) => !bugs.includes(bug)));
  return changesNothing
    ? remembered(
        remembered(undefendedRuns, file, () => new Map()),
        backend,
        run,
      )
    : run();
}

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
  return { defence, cells, cost, undefended: await costWith([]) };
}

export async function wholeMatrix(): Promise<MatrixRow[]> {
  const rows = [await matrixRow([])];
  for (const defence of DEFENCES) rows.push(await matrixRow([defence]));
  return rows;
}

const LENGTHS = [4_000, 8_000, 12_000, 16_000, 8_000];
const OPENING_TOKENS = 2_000;
const workloads = new Map<string, ScenarioFile>();

/**
 * The traffic on which a defence's cost is measured.
 * Ordinary traffic of a realistic length, and one client that leaves while its pages are on the wire.
 */
function costWorkload(defences: readonly Defence[]): ScenarioFile {
  const needs = (need: Defence['costsOnlyWith']): boolean =>
    defences.some(({ costsOnlyWith }) => costsOnlyWith === need);
  const [shares, fails] = [needs('a shared opening'), needs('a failed send')];
  const promptOf = (tokens: number, index: number) =>
    shares
      ? { prompt: ' the'.repeat(OPENING_TOKENS) + ` ${index}`.repeat(tokens - OPENING_TOKENS - 1) }
      : { prompt: '', padToTokens: tokens };
  return remembered(
    workloads,
    `${shares} ${fails}`,
    (): ScenarioFile => ({
      version: 1,
      deployment: {
        contextTokens: 16_384,
        pageTokens: 64,
        prefillPoolTokens: 32_768,
        decodePoolTokens: 32_768,
        prefixCache: shares,
      },
      requests: LENGTHS.map((tokens, index) => ({
        id: `request-${index}`,
        tenant: `tenant-${index}`,
        ...promptOf(tokens, index),
        maxTokens: 32,
        faults: index < LENGTHS.length - 1 ? [] : [fails ? { kind: 'fail-send' } : { kind: 'disconnect', afterMs: 55 }],
      })),
      lanes: [{ name: 'cost', rejection: 'placeholder', defences: { deferredRelease: fails } }],
    }),
  );
}

export async function runControls(): Promise<({ control: string; basis: Control['basis'] } & ControlResult)[]> {
  const findings = [];
  for (const { name, basis, scenario, judge } of CONTROLS) {
    const { lanes } = await runScenario(planScenario(scenario), cpuBackend);
    findings.push({ control: name, basis, ...judge(required(lanes[0], 'buggy lane').requests) });
  }
  return findings;
}
