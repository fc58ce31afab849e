// The built-in policies give only some of the possible answers. These tests give the schedulers the others.
import { expect, test } from 'vitest';
import { symbolicBackend } from '../../src/kv/host/store';
import { cacheKeysOf } from '../../src/run/cache-keys';
import { runLane } from '../../src/run/lane';
import { jobOf } from '../../src/run/scenario';
import { planScenario } from '../../src/scenario/plan';
import { heldPages } from '../support/ownership';
import { oneLane } from '../support/scenarios';

function laneOf(file) {
  const plan = planScenario(file);
  return jobOf(plan, plan.scenario.lanes[0]);
}

/** Runs one request, and returns its report, what the decision was asked, and the pages still held at the end. */
async function runDeciding(name, decide, request = {}, deployment = {}, lane = {}) {
  const asked = [];
  let ledger = null;
  const onStep = (_step, state) => {
    ledger = state.ledger;
    for (const policy of state.engine.policies.values()) {
      policy[name] = (argument) => asked.push(argument) && decide(argument);
    }
  };
  const job = laneOf(oneLane(deployment, [{ padToTokens: 20, maxTokens: 2, ...request }], lane));
  const [{ report }] = await runLane(job, symbolicBackend, { onStep });
  return { report, asked, held: heldPages(ledger) };
}

test.each(['shouldAdmit', 'shouldSend'])('%s: no to a healthy request is a 500, and frees its pages', async (name) => {
  const { report, asked, held } = await runDeciding(name, () => false, {}, { chunkTokens: 8 });
  expect(asked).toEqual([{ finishedReason: null, pendingRejection: null, promptTokens: 20 }]);
  expect([report.status, report.error, report.pagesTransferred, held]).toEqual([500, { code: 'declined' }, 0, []]);
});

test.each(['shouldAdmit', 'shouldSend'])('%s: no to a placeholder gives its own error', async (name) => {
  const { report, asked } = await runDeciding(name, () => false, {}, { prefillPoolTokens: 24 });
  expect(asked).toEqual([{ finishedReason: null, pendingRejection: 'over-limit', promptTokens: 1 }]);
  expect(report.status).toBe(400);
});

test('shouldDecode sees both lengths', async () => {
  const { report, asked } = await runDeciding('shouldDecode', () => false, {}, { prefillPoolTokens: 24 });
  expect(asked).toEqual([{ promptTokens: 20, reportedTokens: 1, pagesReserved: 3, pagesReported: 1 }]);
  expect([report.status, report.decodeSteps]).toEqual([500, 0]);
});

test.each(['push', 'pull'])('shouldRelease is asked at each event until it says yes, in a %s', async (transfer) => {
  const until = async (last) => {
    const { asked, held } = await runDeciding('shouldRelease', ({ event }) => event === last, {}, { transfer });
    return [asked.map(({ event }) => event).join(), held.length];
  };
  expect(await until('finished')).toEqual(['finished', 0]);
  expect(await until('drained')).toEqual(['finished,drained', 0]);
  expect(await until('timer')).toEqual(['finished,drained,timer', 0]);
  expect(await until('never')).toEqual(['finished,drained,timer', 1]);
});

test('shouldRelease is told whether the transfer had completed', async () => {
  const leavingAfter = async (afterMs) => {
    const request = { maxTokens: 20, faults: [{ kind: 'disconnect', afterMs }] };
    return (await runDeciding('shouldRelease', () => true, request)).asked;
  };
  expect([await leavingAfter(10), await leavingAfter(100)]).toEqual([
    [{ event: 'aborted', transferComplete: false }],
    [{ event: 'aborted', transferComplete: true }],
  ]);
});

test('cacheKey: pages share a key exactly when it gives equal JSON', () => {
  const { config } = laneOf(oneLane({ prefixCache: true, pageTokens: 2 }, [{}]));
  const keysOf = (tenant, tokens, cacheKey) =>
    cacheKeysOf({ tenant, tokens: Uint16Array.from(tokens) }, config, { cacheKey });
  const unchained = ({ tokens, tenant }) => ({ tenant, tokens: [...tokens] });
  const [first, second, third] = keysOf('a', [1, 2, 3, 4, 1, 2], unchained);
  expect([first === third, first === second, first === keysOf('b', [1, 2], unchained)[0]]).toEqual([
    true,
    false,
    false,
  ]);
});
