import { expect } from 'vitest';
import { jobOf } from '../../src/run/scenario';
import { planScenario } from '../../src/scenario/plan';
import { counterexampleScenario } from '../../src/tools/explore/save';
import { DEFAULT_SEARCH, explore } from '../../src/tools/explore/search';
import { run } from './scenarios';

export function withoutTimings(scenario) {
  const requests = scenario.requests.map((request) => ({
    ...request,
    at: undefined,
    faults: request.faults?.map(({ kind }) => ({ kind })),
  }));
  return { ...scenario, requests };
}

export async function search(scenario, laneChange = {}, options = {}) {
  const plan = planScenario({ ...scenario, lanes: [{ ...scenario.lanes[0], ...laneChange }] });
  const [lane] = plan.scenario.lanes;
  const exploration = await explore(jobOf(plan, lane), { ...DEFAULT_SEARCH, ...options });
  const save = async () =>
    JSON.parse(JSON.stringify(await counterexampleScenario(plan, lane, exploration.counterexample, exploration)));
  const replay = async () => (await run(await save())).lanes[0].requests.map(({ verdict }) => verdict);
  return { ...exploration, save, replay, kinds: exploration.counterexample?.steps.map(({ step }) => step.kind) };
}

export async function expectLeakThatReplays(found) {
  expect([found.result, found.counterexample.kind]).toEqual(['violation', 'cross-tenant-read']);
  expect((await found.replay()).join()).toMatch(/leaked|exposed/);
}
