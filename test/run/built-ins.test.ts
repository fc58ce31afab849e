import { expect, test } from 'vitest';
import { countFindings } from '../../src/audit/results';
import { builtIn, QUICK_BUILT_INS, resultOf, run, textOf } from '../support/scenarios';

test.each(QUICK_BUILT_INS)('%s goes as it expects', async (name) => {
  const result = await run(builtIn(name));
  expect(result.lanes.slice(0, 2).map((lane) => lane.name)).toEqual(['buggy', 'fixed']);
  expect(result.lanes.every((lane) => lane.requests.some((request) => request.expected))).toBe(true);
  expect(countFindings(result)).toBe(0);
});

test('leak: the buggy lane quotes a secret with a 200, and the fixed lane refuses', async () => {
  const result = await run(builtIn('leak'));
  const long = resultOf(result, 'buggy', 'long');
  expect(long).toMatchObject({
    status: 200,
    pagesReserved: 17,
    pagesTransferred: 1,
    exposedTenants: ['clinic', 'payments'],
  });
  expect(textOf(long)).toBe('▸Payments runbook. Production key: sk-demo-Q7f2xLm9');
  expect(result.lanes[1].requests.map((request) => [request.status, textOf(request)])).toEqual([
    [200, ' 7731-K'],
    [200, ' sk-demo-Q7f2xLm9'],
    [400, ''],
  ]);
});

test('cold-pool: a 200 of nothing but start tokens', async () => {
  const long = resultOf(await run(builtIn('cold-pool')), 'buggy', 'long');
  expect([long.status, textOf(long), long.exposedTenants]).toEqual([200, '▸'.repeat(56), []]);
});

test("incident: the reply is an earlier customer's first line, and a bigger pool answers correctly", {
  tags: ['slow'],
}, async () => {
  const result = await run(builtIn('incident'));
  expect(countFindings(result)).toBe(0);
  const long = resultOf(result, 'buggy', 'long');
  const victim = result.lanes[0].requests[long.tokens[1].source.origin];
  expect(textOf(victim)).toMatch(/demo.\w{8}$/i);
  expect(textOf(long).endsWith(textOf(victim))).toBe(true);
  expect(['bigger-pool', 'both'].map((lane) => textOf(resultOf(result, lane, 'long')))).toEqual([
    ' two years',
    ' two years',
  ]);
});

test('the digest follows the tokens', async () => {
  const changed = builtIn('leak');
  changed.requests[0].prompt = changed.requests[0].prompt.replace('-K', '-J');
  const digestOf = async (scenario) => (await run(scenario)).lanes[0].digest;
  expect(await digestOf(builtIn('leak'))).toBe(await digestOf(builtIn('leak')));
  expect(await digestOf(changed)).not.toBe(await digestOf(builtIn('leak')));
});
