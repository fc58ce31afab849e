import fc from 'fast-check';
import { expect, test } from 'vitest';
import { cpuBackend, symbolicBackend } from '../../src/kv/host/store';
import { randomDefences } from '../support/faults';
import { builtIn, eventsOf, oneLane, randomScenario, resultOf, run, SEED, textOf } from '../support/scenarios';

test('no mix of defences fails a healthy request, raises an alarm or changes a reply', { tags: ['slow'] }, async () => {
  const property = fc.asyncProperty(randomScenario, randomDefences, async (scenario, defences) => {
    const lanes = [
      { name: 'plain', rejection: 'at-admission' },
      { name: 'defended', rejection: 'at-admission', defences: { ...defences, autoTruncate: false } },
    ];
    for (const backend of [cpuBackend, symbolicBackend]) {
      const [plain, defended] = (await run({ ...scenario, lanes }, backend)).lanes.map((lane) =>
        lane.requests.map((request) => [request.verdict, textOf(request), request.alarms]),
      );
      expect(defended).toEqual(plain);
    }
  });
  await fc.assert(property, { seed: SEED, numRuns: 200 });
});

test('checksum and tags miss a rejected prompt that fits one page; the length check and the canary do not', async () => {
  const scenario = builtIn('one-sided-reject');
  Object.assign(scenario.requests[2], { prompt: 'a b c', padToTokens: undefined });
  const verdictUnder = async (defences) =>
    resultOf(await run({ ...scenario, lanes: [{ name: 'only', rejection: 'placeholder', defences }] }), 'only', 'long')
      .verdict;
  const all = [{ checksum: true }, { pageTags: 'on-write' }, { lengthCheck: true }, { canary: 'raise' }];
  expect(await Promise.all(all.map(verdictUnder))).toEqual(['garbled', 'garbled', 'caught', 'caught']);
});

test.each([
  ['fewer', { prefillPoolTokens: 32 }],
  ['more', { decodePoolTokens: 32 }],
])('the length check fails a report of %s tokens than decode reserved', async (_which, sizes) => {
  const defences = { autoTruncate: true, lengthCheck: true };
  const { requests } = await eventsOf(oneLane(sizes, [{ padToTokens: 40, maxTokens: 4 }], { defences }));
  expect(requests[0]).toMatchObject({ status: 500, alarms: ['lengthCheck'] });
});
