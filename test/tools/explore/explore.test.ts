import { describe, expect, test } from 'vitest';
import { HOLD_ASSUMPTION } from '../../../src/tools/explore/assumptions';
import { builtIn, oneLane } from '../../support/scenarios';
import { expectLeakThatReplays, search, withoutTimings } from '../../support/search';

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

test('longer replies are searched when asked for', async () => {
  const states = async (replyTokens) => (await search(oneLane({}, [{ maxTokens: 9 }]), {}, { replyTokens })).states;
  expect([await states(3), await states(4)]).toEqual([(await states(2)) + 1, (await states(2)) + 2]);
});

test('a fault may also not strike', async () => {
  // Only a first request that is spared its rejection leaves anything for the second to read.
  const requests = ['prefill-rejects', 'lose-transfer'].map((kind) => ({
    prompt: kind,
    maxTokens: 2,
    faults: [{ kind }],
  }));
  const found = await search(oneLane({ pageTokens: 16, decodePoolTokens: 16 }, requests), {
    rejection: 'at-admission',
  });
  expect([found.counterexample.kind, found.counterexample.steps[0].step.faults]).toEqual(['cross-tenant-read', []]);
});

test('a hold’s timer must end, so a lost confirmation strands nothing', async () => {
  const scenario = builtIn('stranded-pages');
  expect((await search(scenario, scenario.lanes[1])).result).toBe('exhausted');
});

test('a hold is assumed to outlast only a write that is shorter', async () => {
  const scenario = oneLane({}, [{ faults: [{ kind: 'slow-transfer', msPerPage: 20 }] }]);
  const assumed = async (holdMs) =>
    (await search(scenario, { defences: { deferredRelease: true, holdMs } })).assumptions.includes(HOLD_ASSUMPTION);
  expect([await assumed(25), await assumed(26)]).toEqual([false, true]);
});
