import { describe, expect, test } from 'vitest';
import { builtIn, oneLane, resultOf, run } from '../support/scenarios';

test('the three engines waste different amounts on a rejected prompt', async () => {
  const result = await run(builtIn('three-engines'));
  const work = (lane) => {
    const { status, prefillTokens, pagesReserved, pagesTransferred } = resultOf(result, lane, 'long');
    return [status, prefillTokens, pagesReserved, pagesTransferred];
  };
  expect(work('buggy')).toEqual([200, 1, 17, 1]);
  expect(work('after-forward')).toEqual([400, 1, 17, 0]);
  expect(work('fixed')).toEqual([400, 0, 17, 0]);
});

describe("at the incident's sizes", () => {
  const send = async (padToTokens, deployment = {}) => {
    const { deployment: sizes } = builtIn('incident');
    const scenario = oneLane({ ...sizes, ...deployment }, [{ padToTokens, maxTokens: 2 }]);
    scenario.lanes.push({ name: 'fixed', rejection: 'at-admission' });
    return (await run(scenario)).lanes.map(({ requests: [request] }) => `${request.status} ${request.verdict}`);
  };

  test('681,273 tokens pass the limit', { tags: ['slow'] }, async () => {
    expect(await send(681_273)).toEqual(['200 correct', '200 correct']);
  });
  test('681,274 do not', async () => {
    expect(await send(681_274)).toEqual(['200 garbled', '400 rejected']);
  });
  test('two equally small pools give a 400', async () => {
    expect(await send(700_000, { decodePoolTokens: 681_280 })).toEqual(['400 rejected', '400 rejected']);
  });
});
