import { expect, test } from 'vitest';
import { HOLD_ASSUMPTION, LEASE_ASSUMPTION } from '../../../src/tools/explore/assumptions';
import { builtIn } from '../../support/scenarios';
import { expectLeakThatReplays, search, withoutTimings } from '../../support/search';

function unhinted(name) {
  const scenario = withoutTimings(builtIn(name));
  return { ...scenario, deployment: { ...scenario.deployment, leaseMs: undefined } };
}

test.each([
  ['two-writers', 'disconnect', HOLD_ASSUMPTION],
  ['false-drain', 'fail-send', HOLD_ASSUMPTION],
  ['lease-expires', 'expire-lease', LEASE_ASSUMPTION],
  ['stale-entry', 'disconnect', HOLD_ASSUMPTION],
])('with no timings it finds %s, by a %s, and exhausts the fixed lane', async (name, cause, assumption) => {
  const scenario = unhinted(name);
  const found = await search(scenario);
  await expectLeakThatReplays(found);
  expect(found.kinds).toContain(cause);
  const fixed = await search(scenario, scenario.lanes[1]);
  expect([fixed.result, fixed.assumptions.at(-1)]).toEqual(['exhausted', assumption]);
});

test('no order of events gives a late write with one prefill worker, whose writes keep their order', async () => {
  const scenario = unhinted('two-writers');
  expect((await search(scenario, scenario.lanes[2])).result).toBe('exhausted');
});

test('heartbeats are not trusted when asked, nor with a lease that ends before one could come', async () => {
  const scenario = unhinted('lease-expires');
  const asked = await search(scenario, scenario.lanes[1], { holdsMayExpire: true });
  const brief = await search(scenario, { ...scenario.lanes[1], deployment: { leaseMs: 2 } });
  for (const { result, notAssumed } of [asked, brief]) {
    expect([result, notAssumed]).toEqual(['violation', expect.stringContaining('a lease may end at any time')]);
  }
});

test('sharing a page is sound. Only a hit on another tenant’s words is reported, and not as a bad read', async () => {
  const scenario = builtIn('cache-timing');
  const [offer, , guess] = scenario.requests;
  const searchWith = (tenant) =>
    search(
      { ...scenario, requests: [offer, { ...guess, tenant }] },
      { expect: {}, deployment: { decodePoolTokens: 64 } },
    );
  expect((await searchWith(offer.tenant)).result).toBe('exhausted');
  const found = await searchWith(guess.tenant);
  expect([found.counterexample.kind, await found.replay()]).toEqual(['prefix-revealed', ['correct', 'revealed']]);
});

test('in a large fleet it tries the workers that the router would not have chosen, and pins them for the replay', async () => {
  const scenario = unhinted('two-writers');
  Object.assign(scenario.deployment, { prefillWorkers: Array(4).fill({}), decodeWorkers: Array(8).fill({}) });
  await expectLeakThatReplays(await search(scenario));
});

test('a late write that only a long reply brings within reach is found', async () => {
  const found = await search(builtIn('two-writers'), { deployment: { rules: 'simple' } });
  expect(found.wholeReplies).toBe(true);
  await expectLeakThatReplays(found);
});
