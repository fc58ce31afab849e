import fc from 'fast-check';
import { expect, test } from 'vitest';
import { didHarm } from '../../../src/audit/report';
import { FAULT_TIMINGS } from '../../../src/protocol/faults';
import { HOLD_ASSUMPTION } from '../../../src/tools/explore/assumptions';
import { policyOf } from '../../support/policies';
import { builtIn, oneLane, run, SEED } from '../../support/scenarios';
import { search } from '../../support/search';

const CACHED = oneLane({ prefixCache: true, pageTokens: 2 }, [
  { prompt: 'a b c d', tenant: 'one', maxTokens: 2 },
  { prompt: 'a b c d', tenant: 'one', maxTokens: 2 },
]);
const LEAVING = oneLane({}, [{ maxTokens: 2, faults: [{ kind: 'disconnect' }] }]);

test.each([
  ['const shouldAdmit = () => false;', LEAVING, 'healthy-refused', { decision: 'shouldAdmit', answer: false }],
  ['const shouldSend = () => false;', LEAVING, 'healthy-refused', { decision: 'shouldSend', answer: false }],
  ['const shouldDecode = () => false;', LEAVING, 'healthy-refused', { decision: 'shouldDecode', answer: false }],
  ['const shouldRelease = () => false;', LEAVING, 'page-lost', { argument: { event: 'drained' }, answer: false }],
  [
    "const shouldRelease = (r) => r.transferComplete || r.event === 'drained';",
    builtIn('false-drain'),
    'page-lost',
    { argument: { event: 'timer' } },
  ],
  ['const shouldAdmit = () => true;', LEAVING, 'request-kept', { argument: { finishedReason: 'cancelled' } }],
  ['const cacheKey = () => null;', CACHED, 'unwritten-read', { decision: 'cacheKey', sameAs: { answer: null } }],
  ['let page = 0; const cacheKey = () => page++;', CACHED, 'unwritten-read', { answer: 0 }],
  ['const shouldRelease = () => true;', builtIn('late-write'), 'cross-tenant-read', { argument: { event: 'aborted' } }],
  [policyOf('deferredRelease'), builtIn('false-drain'), 'cross-tenant-read', { argument: { event: 'send-failed' } }],
])('%s fails, and the call that decided it is named', async (policy, scenario, kind, call) => {
  const { counterexample } = await search(scenario, { policy });
  expect(counterexample).toMatchObject({ kind, decidedBy: call });
});

test('harm that the policy had no say in is not blamed on it', async () => {
  const { counterexample } = await search(builtIn('late-write'), { policy: policyOf('at-admission') });
  expect([counterexample.kind, counterexample.decidedBy]).toEqual(['cross-tenant-read', null]);
});

test('a wrong key is a bad read, though a canary would catch it', async () => {
  const found = await search(CACHED, { policy: 'const cacheKey = () => 1;', defences: { canary: 'raise' } });
  expect(found.counterexample.kind).toBe('unwritten-read');
});

test('a policy may rely on the timer, until that assumption is dropped', async () => {
  const lane = { policy: policyOf('deferredRelease') };
  const trusting = await search(builtIn('late-write'), lane);
  expect([trusting.result, trusting.assumptions.includes(HOLD_ASSUMPTION)]).toEqual(['exhausted', true]);
  const { counterexample } = await search(builtIn('late-write'), lane, { holdsMayExpire: true });
  expect(counterexample.decidedBy).toMatchObject({ argument: { event: 'timer' }, answer: true });
});

test('refusing everything is no all-clear, though the scenario has no healthy request', async () => {
  const resultOf = async (policy) => (await search(builtIn('cold-pool'), { policy })).result;
  expect([await resultOf('const shouldAdmit = () => false;'), await resultOf(policyOf('at-admission'))]).toEqual([
    'incomplete',
    'exhausted',
  ]);
});

test('a key that was never asked for is said to be untested', async () => {
  const { assumptions } = await search(LEAVING, { policy: policyOf('cacheSalt') });
  expect(assumptions.at(-1)).toContain('cacheKey was not tested');
});

const STATUS = ['!r.finishedReason', '!r.pendingRejection', 'r.promptTokens > 1'];
const TERMS = {
  shouldAdmit: STATUS,
  shouldSend: STATUS,
  shouldDecode: ['r.promptTokens === r.reportedTokens', 'r.pagesReserved === r.pagesReported'],
  shouldRelease: [
    'r.transferComplete',
    ...['aborted', 'drained', 'send-failed', 'timer'].map((each) => `r.event === '${each}'`),
  ],
};

const randomPolicy = fc.tuple(...Object.values(TERMS).map((terms) => fc.subarray(terms))).map((chosen) =>
  Object.keys(TERMS)
    .map((name, at) => `const ${name} = (r) => ${chosen[at].join(name === 'shouldRelease' ? ' || ' : ' && ') || true};`)
    .join('\n'),
);

test('whatever a policy answers, the engine goes on, and no run of an exhausted lane is harmed', {
  tags: ['slow'],
}, async () => {
  const kinds = fc.subarray(['disconnect', 'fail-send', 'prefill-rejects'], { maxLength: 2 });
  const requests = fc.tuple(fc.integer({ min: 3, max: 22 }), kinds, fc.integer({ min: 3, max: 22 }));
  const results = { exhausted: 0, violation: 0 };
  const property = fc.asyncProperty(
    randomPolicy,
    requests,
    fc.constantFrom('push', 'pull'),
    async (policy, drawn, transfer) => {
      const [first, faults, second] = drawn;
      const timed = (ms, gapMs) =>
        oneLane(
          { prefillPoolTokens: 24, decodePoolTokens: 32, transfer },
          [
            {
              padToTokens: first,
              maxTokens: 2,
              at: 0,
              faults: [
                { kind: 'slow-transfer', msPerPage: 15 },
                ...faults.map((kind) => ({ kind, ...('afterMs' in FAULT_TIMINGS[kind] && { afterMs: ms }) })),
              ],
            },
            { padToTokens: second, maxTokens: 2, at: ms + gapMs },
          ],
          { policy, defences: { leaseHeartbeat: true } },
        );
      const { result } = await search(timed(0, 0));
      results[result]++;
      for (const ms of [0, 1, 2, 5, 14, 20, 40]) {
        for (const gapMs of [0, 3, 12]) {
          const harmed = (await run(timed(ms, gapMs))).lanes[0].requests.some(didHarm);
          expect(harmed && result === 'exhausted').toBe(false);
        }
      }
    },
  );
  await fc.assert(property, { seed: SEED, numRuns: 60 });
  expect(Math.min(results.exhausted, results.violation)).toBeGreaterThan(10);
});
