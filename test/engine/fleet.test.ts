import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { cpuBackend, symbolicBackend } from '../../src/kv/host/store';
import { denseReply } from '../../src/models/copy/reference';
import { isHarm } from '../../src/protocol/verdicts';
import { nameStep } from '../../src/run/schedule';
import { planScenario } from '../../src/scenario/plan';
import { randomDefences, withRandomFaults } from '../support/faults';
import { defendedBy, randomFleet } from '../support/fleets';
import { runCounted } from '../support/ownership';
import { builtIn, eventsOf, oneLane, resultOf, run, SEED, textOf } from '../support/scenarios';

const forAll = (numRuns, ...property) => fc.assert(fc.asyncProperty(...property), { seed: SEED, numRuns });

describe('on random fleets', () => {
  test('every reply equals the dense reference, and the pages add up at every step', async () => {
    const seen = new Set();
    await forAll(80, randomFleet, async (scenario) => {
      const { requests } = planScenario(scenario);
      for (const { request, verdict, tokens } of await runCounted(scenario, cpuBackend, seen)) {
        seen.add(verdict);
        expect(['correct', 'revealed']).toContain(verdict);
        const { tokens: prompt, maxTokens } = requests[request];
        expect(tokens.map(({ token }) => token)).toEqual(denseReply(prompt, maxTokens));
      }
    });
    expect([...seen]).toEqual(expect.arrayContaining(['revealed', 'evicted', 'shared', 'leased', 'departed']));
  });

  test('no mix of defences fails a request or raises an alarm, and with a salt none is revealed', {
    tags: ['slow'],
  }, async () => {
    let saltedHits = 0;
    await forAll(80, randomFleet, randomDefences, fc.boolean(), async (scenario, defences, symbolic) => {
      const { lanes } = await run(defendedBy(scenario, defences), symbolic ? symbolicBackend : cpuBackend);
      for (const { verdict, alarms, cachedTokens } of lanes[0].requests) {
        expect(defences.cacheSalt ? ['correct'] : ['correct', 'revealed']).toContain(verdict);
        expect(alarms).toEqual([]);
        if (defences.cacheSalt && cachedTokens > 0) saltedHits++;
      }
    });
    expect(saltedHits).toBeGreaterThan(20);
  });

  test('with each fix on, aborts, failed sends and short leases harm nobody, and lose no page', {
    tags: ['slow'],
  }, async () => {
    const fixes = {
      deferredRelease: true,
      strictDrain: true,
      leaseHeartbeat: true,
      cacheSalt: true,
      cacheRollback: true,
    };
    const faults = ['disconnect', 'slow-transfer', 'fail-send', 'register-early'];
    const [seen, without] = [new Set(), new Set()];
    await forAll(60, withRandomFaults(faults, randomFleet), async ({ deployment, requests, ...rest }) => {
      const crowded = requests.map((request, index) => ({ ...request, at: 8 * index, decodeWorker: 0 }));
      const scenario = { ...rest, requests: crowded, deployment: { ...deployment, leaseMs: 4 } };
      const fixed = await runCounted(defendedBy(scenario, fixes), symbolicBackend, seen);
      expect(fixed.map(({ verdict }) => verdict).filter(isHarm)).toEqual([]);
      for (const { verdict } of await runCounted(scenario, symbolicBackend, seen)) without.add(verdict);
    });
    expect([...seen]).toEqual(expect.arrayContaining(['gave-up', 'lease-expired', 'held']));
    expect(without).toContain('exposed');
  });
});

describe('routing', () => {
  const three = { prefillWorkers: [{}, {}, {}], decodeWorkers: [{}, {}] };
  const routes = async (deployment, requests, role = 'prefill') =>
    (await eventsOf(oneLane({ ...three, ...deployment }, requests))).requests.map(({ pair }) => pair[role]).join(' ');

  test('workers take turns in the order of arrival, and a pinned request takes no turn', async () => {
    const requests = [{ at: 9 }, { at: 0 }, { at: 5, prefillWorker: 0 }, { at: 7 }];
    expect(await routes({}, requests)).toBe('prefill-2 prefill prefill prefill-1');
    expect(await routes({}, requests, 'decode')).toBe('decode-1 decode decode-1 decode');
  });

  test('least-loaded passes over a worker whose client still waits', async () => {
    const requests = [{ at: 0, maxTokens: 40 }, ...[100, 200, 300].map((at) => ({ at, maxTokens: 1 }))];
    expect(await routes({ routing: 'least-loaded' }, requests, 'decode')).toBe('decode decode-1 decode-1 decode-1');
    expect(await routes({}, requests, 'decode')).toBe('decode decode-1 decode decode-1');
  });

  test('cache-aware goes where most of the prompt has gone, and not for a small part of it', async () => {
    const words = (word, times) => ` ${word}`.repeat(times);
    const requests = [words('a', 24), words('b', 24), words('b', 30), words('a', 16), words('a', 7) + words('c', 30)];
    expect(
      await routes(
        { routing: 'cache-aware', prefixCache: true },
        requests.map((prompt) => ({ prompt })),
      ),
    ).toBe('prefill prefill-1 prefill-1 prefill prefill-1');
  });

  test('cache-aware gives way to load once one worker has 65 more clients than another', async () => {
    const crowd = Array.from({ length: 66 }, () => ({ at: 0, prompt: ' a'.repeat(16), maxTokens: 1 }));
    expect((await routes({ routing: 'cache-aware' }, crowd)).split(' ').slice(-2)).toEqual(['prefill', 'prefill-1']);
  });
});

test('one small node: the same prompt leaks or is served, by where it goes and by that worker’s own engine', async () => {
  const scenario = builtIn('one-small-node');
  const verdictsOf = async () => (await eventsOf(scenario)).requests.slice(2).map(({ verdict }) => verdict);
  expect(await verdictsOf()).toEqual(['leaked', 'correct']);
  scenario.deployment.prefillWorkers[2].rejection = 'at-admission';
  expect(await verdictsOf()).toEqual(['rejected', 'correct']);
  scenario.requests[2].prefillWorker = 1;
  expect(await verdictsOf()).toEqual(['correct', 'rejected']);
});

test('two writers: the reply starts right and turns into the stranger’s prompt, which one writer cannot do', async () => {
  const result = await run(builtIn('two-writers'));
  const [buggy, fixed, alone] = result.lanes.map(({ name }) => textOf(resultOf(result, name, 'count')));
  expect(buggy).toMatch(/^ 1 2 3 .* 14\. Production key: sk-demo-Q7f2xLm9$/);
  expect([fixed, alone]).toEqual(Array(2).fill(` ${Array.from({ length: 20 }, (_, index) => index + 1).join(' ')}`));
});

test.each([
  [{ prefillWorkers: [] }, {}, /deployment.prefillWorkers: must have 1 to 64 entries/],
  [
    { decodeWorkers: [{}, { poolTokens: 8 }], pageTokens: 16 },
    {},
    /decodeWorkers\[1\].poolTokens: is less than one page/,
  ],
  [
    { decodeWorkers: [{}, {}] },
    { decodeWorker: 2 },
    /requests\[0\].decodeWorker: is 2, and lane "only" has 2 decode workers/,
  ],
  [{ decodeWorkers: Array(16).fill({ poolTokens: 2 ** 21 }) }, {}, /has pools of 33,554,496 tokens in all/],
])('a fleet that cannot run is refused: %#', (deployment, request, message) => {
  expect(() => planScenario(oneLane(deployment, [request]))).toThrow(message);
});

test('a schedule names a later worker by its id', () => {
  const steps = [
    { kind: 'prefill-admit', worker: 'prefill-1' },
    { kind: 'decode-step', worker: 'decode' },
    { kind: 'expire', worker: 'decode-2', request: 0 },
  ];
  expect(steps.map((step) => nameStep(step, [{ id: 'a' }]))).toEqual([
    'prefill-1-admit',
    'decode-step',
    'expire-decode-2 a',
  ]);
});
