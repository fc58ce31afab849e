import fc from 'fast-check';
import { expect, test } from 'vitest';
import { copyLedger } from '../../src/audit/ledger';
import { cpuBackend } from '../../src/kv/cpu/backend';
import { symbolicBackend } from '../../src/kv/symbolic';
import { tokenize } from '../../src/models/copy/tokenizer';
import { planScenario } from '../../src/scenario/plan';
import { fromFragment, toFragment } from '../../src/web/shell/route/fragment';
import { HOME } from '../../src/web/shell/route/route';
import { bandsOf } from '../../src/web/stage/lane/bands';
import { Playback } from '../../src/web/stage/playback/playback';
import { MAX_SECRET_TOKENS, sceneScenario } from '../../src/web/views/story/scenarios';
import { recordRun } from '../../src/web/worker/record';
import { builtIn, forRandomScenarios, leakWithSecret, resultOf, run, SEED, textOf } from '../support/scenarios';

test('any one line of up to 46 tokens leaks whole', async () => {
  const pieces = fc.constantFrom('0', '00', ' ', 'a', ' a', 'key:', ' Production', 'Payments runbook.', '▸', '🔑');
  const line = fc.oneof(fc.string({ unit: 'grapheme', size: 'medium' }), fc.string({ unit: pieces, size: 'medium' }));
  const fitting = line.map((text) => {
    const characters = [...text.replaceAll('\n', '')];
    while (tokenize(` ${characters.join('')}`).length > MAX_SECRET_TOKENS) characters.pop();
    return characters.join('');
  });
  const leaksWhole = fc.asyncProperty(fitting, async (secret) => {
    const long = resultOf(await run(sceneScenario('leak', secret)), 'buggy', 'long');
    expect(textOf(long)).toBe(`▸Payments runbook. Production key: ${secret}`);
  });
  await fc.assert(leaksWhole, { seed: SEED, numRuns: 300 });
});

test("the ruler's bands agree with runs at every edge", async () => {
  await forRandomScenarios(40, async (scenario) => {
    for (const lane of scenario.lanes) {
      const { maxTokens } = scenario.requests[0];
      for (const band of bandsOf({ ...scenario.deployment, ...lane }, maxTokens)) {
        for (const padToTokens of [band.from, band.to].filter(Number.isFinite)) {
          const requests = [{ id: 'r', tenant: 't', prompt: '', maxTokens, padToTokens }];
          const result = await run({ ...scenario, requests, lanes: [lane] }, symbolicBackend);
          const verdict = { served: 'correct', leaks: 'garbled', refused: 'rejected' }[band.kind];
          expect(result.lanes[0].requests[0].verdict).toBe(verdict);
        }
      }
    }
  });
});

test('seeking to any frame gives the ledger that the run had then', async () => {
  const scenario = builtIn('three-engines');
  const live = scenario.lanes.map(() => []);
  await run(scenario, cpuBackend, (lane) => ({
    onStep: (_step, { ledger }) => void live[lane].push(copyLedger(ledger)),
  }));
  const playback = new Playback(
    await recordRun(
      planScenario(scenario),
      async () => cpuBackend,
      () => undefined,
    ),
  );
  expect(playback.lanes.map((lane) => lane.frames.map((frame) => lane.ledgerAt(frame)))).toEqual(live);
});

const EDITED = {
  ...HOME,
  view: 'sandbox',
  scenario: leakWithSecret('é🔑'),
  step: 42,
  lanes: [2, 0],
  inspect: { kind: 'token', lane: 0, request: 2, index: 7 },
};

test('a link holds the whole picture, and every cut of it is refused', () => {
  const fragment = toFragment(EDITED, true);
  expect(fromFragment(fragment)).toEqual(EDITED);
  for (let length = 2; length < fragment.length; length++) {
    expect(() => fromFragment(fragment.slice(0, length))).toThrow('cut short');
  }
});

test('a link of version 1 opens as it always has', () => {
  expect(fromFragment('#v=1&n=67&view=story&scene=attention&secret=U8oozStJLTJSAgA&inspect=decode-0-6')).toMatchObject({
    scene: 'attention',
    secret: 'hunter2',
    inspect: { kind: 'page', side: 'decode', lane: 0, page: 6 },
  });
});

test.each([
  [`#v=1&data=${'a'.repeat(64_000)}`, 'over the limit of 64,000'],
  ['#v=2&view=story', 'needs a later release'],
  ['#v=1&view=sandbox&data=AAAA', 'damaged'],
  ['#v=1&view=sandbox&scenario=nothing', 'does not have'],
  ['#v=1&step=-1', 'damaged'],
])('bad link %# gets its own message', (fragment, message) => {
  expect(() => fromFragment(fragment)).toThrow(message);
});
