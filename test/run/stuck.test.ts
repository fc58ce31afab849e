import fc from 'fast-check';
import { expect, test } from 'vitest';
import { countFindings } from '../../src/audit/results';
import { symbolicBackend } from '../../src/kv/host/store';
import { TRANSFERS } from '../../src/protocol/config';
import { MESSAGE_KINDS } from '../../src/protocol/messages';
import { explainStuck } from '../../src/text/stuck';
import { withSglangRules } from '../../src/web/views/sandbox/edits';
import { randomDefences, withRandomFaults } from '../support/faults';
import { builtIn, oneLane, QUICK_BUILT_INS, run, SEED } from '../support/scenarios';

async function reasonsIn(scenario) {
  const [lane] = (await run(scenario, symbolicBackend)).lanes;
  return lane.requests.map((request) => explainStuck(request, lane));
}

const withSetting = (scenario, { setting, value }) =>
  ['holdMs', 'autoTruncate'].includes(setting)
    ? { ...scenario, lanes: [{ ...scenario.lanes[0], defences: { ...scenario.lanes[0].defences, [setting]: value } }] }
    : { ...scenario, deployment: { ...scenario.deployment, [setting]: value } };

const SGLANG = { rules: 'sglang', reservedDecodeTokens: 0, contextTokens: 128, decodePoolTokens: 128 };
const NEVER_DRAINED = [{ padToTokens: 40, faults: [{ kind: 'disconnect', afterMs: 10 }, { kind: 'lose-drain-ack' }] }];

test.each([
  [
    oneLane({ rules: 'sglang' }, [{ padToTokens: 20 }]),
    'It waits in decode’s prealloc queue for room for 532 tokens, and the pool has 64 free. SGLang’s rules keep 512 in reserve for each request. Lower reservedDecodeTokens to 44 or less.',
  ],
  [
    oneLane(SGLANG, [{ padToTokens: 56 }]),
    /prefill’s waiting queue for room for 66 .* Raise prefillPoolTokens to 72\./,
  ],
  [oneLane(SGLANG, [{ padToTokens: 70 }], { defences: { autoTruncate: true } }), /turn autoTruncate off/],
  [
    oneLane({ ...SGLANG, routerCancels: false }, [{ padToTokens: 70 }], { rejection: 'at-admission' }),
    /decode’s transfer queue\. .* Set routerCancels to true/,
  ],
  [
    oneLane({}, [...NEVER_DRAINED, { padToTokens: 40 }], { defences: { deferredRelease: true, holdMs: null } }),
    /kept for r0, and never comes back\. Set holdMs/,
  ],
])('a stuck request names a setting, and that setting frees it (%#)', async (scenario, message) => {
  const reason = (await reasonsIn(scenario)).at(-1);
  expect(reason.message).toMatch(message);
  expect((await reasonsIn(withSetting(scenario, reason))).at(-1)).toBeNull();
});

test('one that waits behind another names it', async () => {
  const requests = [56, 8].map((padToTokens) => ({ padToTokens, at: 0 }));
  expect((await reasonsIn(oneLane(SGLANG, requests)))[1].message).toContain(
    'behind r0, which needs room for 66 tokens',
  );
});

test('the reserve that is advised frees the requests after it too', async () => {
  const scenario = oneLane({ rules: 'sglang' }, [{ padToTokens: 10 }, { padToTokens: 40 }, { padToTokens: 70 }]);
  const [reason] = await reasonsIn(scenario);
  expect([reason.value, await reasonsIn(withSetting(scenario, reason))]).toEqual([24, [null, null, null]]);
});

test('one whose room is kept by a stuck request is given that request’s remedy', async () => {
  const requests = [100, 40].map((padToTokens) => ({ padToTokens, at: 0 }));
  const reasons = await reasonsIn(
    oneLane({ ...SGLANG, routerCancels: false }, requests, { rejection: 'at-admission' }),
  );
  expect(reasons[1]).toMatchObject({
    setting: 'routerCancels',
    message: expect.stringContaining('r0, which is stuck too'),
  });
});

test('one whose message was lost says which', async () => {
  const [reason] = await reasonsIn(oneLane({}, [{ faults: [{ kind: 'lose', what: 'finished' }] }]));
  expect(reason).toMatchObject({
    queue: null,
    setting: 'faults',
    message: expect.stringContaining('from decode to router'),
  });
});

test('one that was never sent is not stuck, and is no finding of its own', async () => {
  const result = await run(oneLane({ rules: 'sglang' }, [{}, {}]));
  expect([result.lanes[0].requests.map(({ verdict }) => verdict), countFindings(result)]).toEqual([
    ['stuck', 'unsent'],
    1,
  ]);
});

test('a stored scenario that expects `stuck` of an unsent request still passes', async () => {
  const scenario = oneLane({ rules: 'sglang' }, [{}, {}], { expect: { r0: 'stuck', r1: 'stuck' } });
  expect(countFindings(await run(scenario))).toBe(0);
});

test('under any faults and rules, every stuck request has a reason', { tags: ['slow'] }, async () => {
  const settings = fc.record({
    rules: fc.constantFrom('simple', 'sglang'),
    reservedDecodeTokens: fc.nat(150),
    routerCancels: fc.boolean(),
    transfer: fc.constantFrom(...TRANSFERS),
  });
  const named = new Set();
  const lost = fc.constantFrom(...MESSAGE_KINDS);
  const property = fc.asyncProperty(
    withRandomFaults(),
    settings,
    randomDefences,
    lost,
    async (random, more, defences, what) => {
      const [first, ...rest] = random.requests;
      const requests = [{ ...first, faults: [...first.faults, { kind: 'lose', what }] }, ...rest];
      const lanes = random.lanes.map((lane) => ({ ...lane, defences }));
      const scenario = { ...random, deployment: { ...random.deployment, ...more }, requests, lanes };
      for (const lane of (await run(scenario, symbolicBackend)).lanes) {
        for (const request of lane.requests.filter(({ verdict }) => verdict === 'stuck')) {
          const { setting, neededTokens, availableTokens } = explainStuck(request, lane);
          named.add(setting);
          if (neededTokens !== null) expect(neededTokens).toBeGreaterThan(availableTokens);
        }
      }
    },
  );
  await fc.assert(property, { seed: SEED, numRuns: 60 });
  expect([...named]).toEqual(expect.arrayContaining(['faults', 'routerCancels', 'reservedDecodeTokens']));
});

test('choosing SGLang’s rules in the sandbox leaves no request stuck or empty that was not', async () => {
  const unserved = ({ lanes }) =>
    lanes.flatMap(({ name, requests }) =>
      requests.filter(({ status, roomTokens }) => status === null || roomTokens === 0).map(({ id }) => `${name}/${id}`),
    );
  const more = [];
  for (const name of QUICK_BUILT_INS) {
    const before = await run(builtIn(name), symbolicBackend);
    const after = await run(withSglangRules(builtIn(name), before.lanes), symbolicBackend);
    more.push(...unserved(after).flatMap((id) => (unserved(before).includes(id) ? [] : `${name} ${id}`)));
  }
  // Real SGLang hangs there too: a prompt that is cut to the limit can never begin.
  expect(more).toEqual(['auto-truncate buggy/long']);
});
