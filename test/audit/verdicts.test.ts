import { describe, expect, test } from 'vitest';
import { isFinding } from '../../src/audit/results';
import { cpuBackend, symbolicBackend } from '../../src/kv/host/store';
import { isHarm, VERDICTS } from '../../src/protocol/verdicts';
import { explainVerdict } from '../../src/text/verdicts';
import { caseFile } from '../support/cases';
import { builtIn, eventsOf, oneLane, resultOf, run, textOf } from '../support/scenarios';

test("a stranger's token that decode copies again from its own reply is still the stranger's", async () => {
  const scenario = builtIn('leak');
  scenario.requests[2].stop = undefined;
  const long = resultOf(await run(scenario), 'buggy', 'long');
  const copiedAgain = long.tokens.filter(({ source, token }) => source.writer === long.request && token !== 0);
  expect(copiedAgain.length).toBeGreaterThan(0);
  expect(copiedAgain.filter(({ foreign, source }) => !foreign || source.origin !== 1)).toEqual([]);
});

test("one's own earlier prompt in a reply is garbled, not leaked", async () => {
  const scenario = builtIn('leak');
  for (const request of scenario.requests) request.tenant = 'law-firm';
  const long = resultOf(await run(scenario), 'buggy', 'long');
  expect([long.verdict, textOf(long)]).toEqual(['garbled', expect.stringContaining('sk-demo')]);
});

test("a stranger's token that a stop string keeps from the client is exposed, not leaked", async () => {
  const scenario = builtIn('leak');
  scenario.requests[2].stop = 'Payments run';
  const long = resultOf(await run(scenario), 'buggy', 'long');
  expect([long.verdict, textOf(long)]).toEqual(['exposed', '▸']);
});

describe('a slot is good if it holds the reader’s own prefix there, whoever wrote it', () => {
  const FIRST = ' one two three four five six seven one two three';
  // Decode's pool wraps at once, and the second request's pages never arrive.
  const overStalePagesOf = async (prompt) => {
    const lost = { prompt, maxTokens: 4, faults: [{ kind: 'lose-transfer' }] };
    const { requests } = await eventsOf(
      oneLane({ pageTokens: 16, decodePoolTokens: 32 }, [{ prompt: FIRST, maxTokens: 9 }, lost]),
    );
    return requests[1];
  };

  test('so the same prompt from another tenant exposes nothing', async () => {
    const request = await overStalePagesOf(FIRST);
    expect([request.verdict, request.tokens[1].source.writer, textOf(request)]).toEqual([
      'correct',
      0,
      ' four five six seven',
    ]);
  });

  test('and from the first token that differs, every slot is the stranger’s', async () => {
    expect(await overStalePagesOf(FIRST.replace('four', 'ten'))).toMatchObject({ verdict: 'leaked', badSlots: 7 });
  });

  test('the stranger’s reply is good as far as it spells out the reader’s prompt', async () => {
    expect(await overStalePagesOf(`${FIRST} four five`)).toMatchObject({ verdict: 'correct', badSlots: 0 });
    expect(await overStalePagesOf(`${FIRST} four ten`)).toMatchObject({ exposedTenants: ['t0'], badSlots: 1 });
  });
});

test.each(['truncate-symbolic', 'one-token-symbolic'])('%s: an answer to part of a prompt is garbled', async (name) => {
  for (const backend of [cpuBackend, symbolicBackend]) {
    const request = (await run(caseFile(name), backend)).lanes[0].requests.at(-1);
    expect([request.verdict, explainVerdict(request)]).toEqual(['garbled', 'an answer to only part of the prompt']);
  }
});

test('a prompt that only decode cuts still gets a right first token', async () => {
  const scenario = oneLane({ decodePoolTokens: 32 }, [{ padToTokens: 40, maxTokens: 1 }], {
    defences: { autoTruncate: true },
  });
  expect((await eventsOf(scenario)).requests[0].verdict).toBe('correct');
});

test('the verdicts that mean harm', () => {
  expect(VERDICTS.filter(isHarm)).toEqual(['leaked', 'exposed', 'stuck', 'garbled', 'revealed']);
});

test('only where there are no tokens does an exposure meet the expectation of a leak', () => {
  const request = { verdict: 'exposed', expected: 'leaked' };
  expect(['symbolic', 'cpu'].map((backend) => isFinding(request, backend))).toEqual([false, true]);
});
