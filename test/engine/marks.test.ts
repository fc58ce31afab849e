import fc from 'fast-check';
import { expect, test } from 'vitest';
import { cpuBackend } from '../../src/kv/host/store';
import { isHarm } from '../../src/protocol/verdicts';
import { jobOf } from '../../src/run/scenario';
import { planScenario } from '../../src/scenario/plan';
import { explore } from '../../src/tools/explore/search';
import { caseFile } from '../support/cases';
import { withRandomFaults } from '../support/faults';
import { builtIn, eventsOf, oneLane, resultOf, run, SEED } from '../support/scenarios';

const BAD_FREES = ['release-early', 'release-twice'];
const verdictsOf = async (scenario) => (await run(scenario)).lanes[0].requests.map(({ verdict }) => verdict);

test.each([
  ['any faults', { canary: 'raise' }, undefined],
  ['bad frees', { canary: 'raise' }, BAD_FREES],
  ['bad frees', { canary: 'raise', pageTags: 'on-write' }, BAD_FREES],
  ['bad frees', { canary: 'raise', pageTags: 'on-allocate', zeroOnRelease: true }, BAD_FREES],
])(
  'under %s, with requests overlapping, %j lets no reply read a bad slot',
  { tags: ['slow'] },
  async (_name, defences, faults) => {
    const verdicts = new Set();
    const property = fc.asyncProperty(withRandomFaults(faults), fc.boolean(), async (scenario, crowded) => {
      const requests = scenario.requests.map((request, index) => (crowded ? { ...request, at: 9 * index } : request));
      const lanes = [{ name: 'only', rejection: 'at-admission', defences }];
      for (const verdict of await verdictsOf({ ...scenario, requests, lanes })) verdicts.add(verdict);
      expect([...verdicts].filter(isHarm)).toEqual([]);
    });
    await fc.assert(property, { seed: SEED, numRuns: 200 });
    expect(verdicts).toContain('caught');
  },
);

test('a page that a batch-mate takes in the same step is not read', async () => {
  const verdicts = await verdictsOf(caseFile('all-defences-leaked'));
  expect([verdicts.filter(isHarm), verdicts.includes('caught')]).toEqual([[], true]);
});

test('nor is it in any order of events', async () => {
  const { scenario, requests } = planScenario(caseFile('check-then-write'));
  const { capped, counterexample } = await explore(jobOf({ scenario, requests }, scenario.lanes[0]));
  expect([capped, counterexample]).toEqual([false, null]);
});

test('a tag is checked before the step too, as the request’s own write would renew it', async () => {
  const lost = { maxTokens: 3, faults: [{ kind: 'lose-transfer' }] };
  expect(await verdictsOf(oneLane({}, [lost], { defences: { pageTags: 'on-write' } }))).toEqual(['caught']);
});

test('a canary that only logs does so once, and the leak goes on', async () => {
  const scenario = builtIn('leak');
  scenario.lanes[0].defences = { canary: 'log' };
  expect(resultOf(await run(scenario), 'buggy', 'long')).toMatchObject({ verdict: 'leaked', alarms: ['canary'] });
});

test('when one fails after the writes, the rest are checked again, as freeing its pages may zero theirs', async () => {
  const batches = [];
  const createStore = (layout) =>
    Object.assign(cpuBackend.createStore(layout), {
      verify: async (_pool, _marks, checks) => {
        const failsFirst = batches.push(checks.length) === 2;
        return checks.map((_, index) => !failsFirst || index > 0);
      },
    });
  const scenario = oneLane(
    {},
    [0, 0].map((at) => ({ at, maxTokens: 2 })),
    { defences: { canary: 'raise' } },
  );
  const { requests } = await eventsOf(scenario, { ...cpuBackend, createStore });
  expect([batches, requests.map(({ verdict }) => verdict)]).toEqual([
    [2, 2, 1],
    ['caught', 'correct'],
  ]);
});
