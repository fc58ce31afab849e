import { describe, expect, test } from 'vitest';
import { possibleSteps } from '../../../src/engine/engine';
import { configOf } from '../../../src/run/scenario';
import { possibleArrivals } from '../../../src/run/schedule';
import { Simulation } from '../../../src/run/simulation';
import { planScenario } from '../../../src/scenario/plan';
import { HOLD_ASSUMPTION } from '../../../src/tools/explore/assumptions';
import { observeStep } from '../../../src/tools/explore/properties';
import { counterexampleScenario } from '../../../src/tools/explore/save';
import { DEFAULT_SEARCH, explore } from '../../../src/tools/explore/search';
import { createWorld, forkWorld } from '../../../src/tools/explore/world';
import { builtIn, run } from '../../support/scenarios';

function withoutTimings(scenario) {
  const requests = scenario.requests.map((request) => ({
    ...request,
    at: undefined,
    faults: request.faults?.map(({ kind }) => ({ kind })),
  }));
  return { ...scenario, requests };
}

async function search(scenario, laneChange = {}, options = {}) {
  const plan = planScenario({ ...scenario, lanes: [{ ...scenario.lanes[0], ...laneChange }] });
  const [lane] = plan.scenario.lanes;
  const exploration = await explore(configOf(plan.scenario, lane), plan.requests, { ...DEFAULT_SEARCH, ...options });
  const replay = async () => {
    const saved = await counterexampleScenario(plan, lane, exploration.counterexample, DEFAULT_SEARCH.replyTokens);
    return (await run(JSON.parse(JSON.stringify(saved)))).lanes[0].requests.map(({ verdict }) => verdict);
  };
  return { ...exploration, replay, kinds: exploration.counterexample?.steps.map(({ step }) => step.kind) };
}

async function expectLeakThatReplays(found) {
  expect([found.result, found.counterexample.kind]).toEqual(['violation', 'cross-tenant-read']);
  expect((await found.replay()).join()).toMatch(/leaked|exposed/);
}

describe('with no timing hints it finds', () => {
  test.each(['leak', 'one-sided-reject', 'lost-transfer', 'early-release', 'double-release', 'auto-truncate'])(
    '%s',
    async (name) => {
      await expectLeakThatReplays(await search(withoutTimings(builtIn(name))));
    },
  );

  test('the late write', async () => {
    const found = await search(withoutTimings(builtIn('late-write')));
    await expectLeakThatReplays(found);
    expect(found.kinds.lastIndexOf('land')).toBeGreaterThan(found.kinds.indexOf('disconnect'));
  });

  test('the expired hold', async () => {
    const found = await search(withoutTimings(builtIn('hold-runs-out')), {}, { holdsMayExpire: true });
    await expectLeakThatReplays(found);
    expect(found.kinds).toContain('expire');
  });

  test('stranded pages', async () => {
    expect((await search(withoutTimings(builtIn('stranded-pages')))).counterexample.kind).toBe('page-lost');
  });

  test('a garbled read, where no stranger has been', async () => {
    expect((await search(builtIn('cold-pool'))).counterexample.kind).toBe('unwritten-read');
  });
});

describe('the hardened configuration', () => {
  const scenario = withoutTimings(builtIn('hardened'));
  const hardened = { rejection: 'at-admission', defences: { deferredRelease: true } };

  test('is exhausted with no violation, under a stated assumption', async () => {
    const { result, assumptions } = await search(scenario, hardened);
    expect([result, assumptions.at(-1)]).toEqual(['exhausted', HOLD_ASSUMPTION]);
  });

  test.each([
    ['at-admission', { rejection: 'placeholder' }, {}],
    ['deferredRelease', { defences: {} }, {}],
    ['the assumption', {}, { holdsMayExpire: true }],
  ])('leaks without %s', async (_name, change, options) => {
    await expectLeakThatReplays(await search(scenario, { ...hardened, ...change }, options));
  });

  test('is incomplete, never safe, when the search hits its cap', async () => {
    expect(await search(scenario, hardened, { maxStates: 100 })).toMatchObject({ result: 'incomplete', states: 100 });
  });
});

test("it does not assume what the scenario's own times deny", async () => {
  const scenario = builtIn('hold-runs-out');
  expect(await search(scenario)).toMatchObject({ result: 'violation', notAssumed: expect.stringContaining('runbook') });
  expect(await search(scenario, scenario.lanes[1])).toMatchObject({ result: 'exhausted', notAssumed: null });
});

test('a naive search, keyed on everything, finds as many states, and no fork disturbs its parent', async () => {
  const scenario = withoutTimings(builtIn('late-write'));
  for (const request of scenario.requests) request.maxTokens = 2;
  const lane = {
    rejection: 'at-admission',
    defences: { patientProxy: true, checksum: true, pageTags: 'on-write' },
    expect: {},
  };
  const plan = planScenario({ ...scenario, lanes: [{ name: 'only', ...lane }] });
  const spell = (world) =>
    JSON.stringify(world, (key, value) => {
      if (key === 'released' || key === 'wire') return value.toSorted((a, b) => (a.request ?? a) - (b.request ?? b));
      return value instanceof Map ? [...value].sort() : value;
    });
  const queue = [createWorld(configOf(plan.scenario, plan.scenario.lanes[0]))];
  const seen = new Set(queue.map(spell));
  for (const from of queue) {
    const before = spell(from);
    const arrivals = from.answers.length < 2 ? possibleArrivals(plan.requests, from.answers.length) : [];
    for (const step of [...possibleSteps(from.engine), ...arrivals]) {
      const world = forkWorld(from);
      observeStep(
        world,
        await new Simulation(world.engine, world.pools, (index) => plan.requests[index]).take(step),
        plan.requests,
      );
      if (seen.size < seen.add(spell(world)).size) queue.push(world);
    }
    expect(spell(from)).toBe(before);
  }
  expect(await search(scenario, lane)).toMatchObject({ result: 'exhausted', states: seen.size });
});

test('requests arrive in the order of their times, wherever they are listed', async () => {
  const scenario = builtIn('late-write');
  scenario.requests.reverse();
  await expectLeakThatReplays(await search(scenario));
});

test('a fault that the counterexample does not use cannot hide it in the replay', async () => {
  const scenario = builtIn('cold-pool');
  scenario.requests[0].faults = [{ kind: 'disconnect' }];
  expect(await (await search(scenario)).replay()).toEqual(['garbled']);
});

test('a schedule that names an impossible step is refused with what could happen', async () => {
  const scenario = builtIn('leak');
  scenario.lanes[1].schedule = ['arrive note', 'decode-step'];
  await expect(run(scenario)).rejects.toThrow(
    /lanes\[1\]\.schedule\[1\]: "decode-step" cannot happen.*"deliver router>prefill"/,
  );
});
