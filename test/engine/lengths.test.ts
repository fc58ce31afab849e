import fc from 'fast-check';
import { expect, test } from 'vitest';
import { fateIn, lengthBands, sizesOfPair } from '../../src/engine/lengths';
import { symbolicBackend } from '../../src/kv/host/store';
import { NO_DEFENCES, REJECTIONS, TRANSFERS } from '../../src/protocol/config';
import { configOf } from '../../src/run/scenario';
import { planScenario } from '../../src/scenario/plan';
import { randomDefences } from '../support/faults';
import { builtIn, oneLane, randomScenario, run, SEED } from '../support/scenarios';

function bandsOf(file, asked) {
  const { scenario } = planScenario(file);
  return lengthBands(
    sizesOfPair(configOf(scenario, scenario.lanes[0]), { prefill: 'prefill', decode: 'decode' }),
    asked,
  );
}

/** On a cold pool, the pages that were never sent hold zeros. */
function fateOfRun({ status, verdict, decodeSteps, prefillTokens, outputPosition }, defences) {
  if (status !== 200) return { null: 'hangs', 400: 'refused', 500: 'caught' }[status];
  if (decodeSteps > 0 && prefillTokens < outputPosition) return defences.zeroOnRelease ? 'zeros' : 'leaks';
  return verdict === 'correct' ? 'fits' : 'cut';
}

const randomLane = fc.record({
  deployment: randomScenario.map(({ deployment }) => deployment),
  more: fc.record({
    rules: fc.constantFrom('simple', 'sglang', 'sglang'),
    reservedDecodeTokens: fc.oneof(fc.constant(0), fc.nat(80)),
    routerCancels: fc.boolean(),
    transfer: fc.constantFrom(...TRANSFERS),
    decodeWorkers: fc.constantFrom(undefined, ...REJECTIONS.map((rejection) => [{ rejection }])),
  }),
  rejection: fc.constantFrom('placeholder', ...REJECTIONS),
  defences: fc.oneof(fc.constant(NO_DEFENCES), randomDefences),
  maxTokens: fc.constantFrom(1, 2, 3, 12),
  prefillRejects: fc.constantFrom(false, false, false, true),
});

test('a run meets the fate of its band, at both ends of every band and inside it', { tags: ['slow'] }, async () => {
  const seen = new Set();
  const property = fc.asyncProperty(randomLane, async ({ deployment, more, rejection, defences, ...asked }) => {
    const faults = asked.prefillRejects ? [{ kind: 'prefill-rejects' }] : [];
    const at = (padToTokens) =>
      oneLane({ ...deployment, ...more }, [{ prompt: '', padToTokens, maxTokens: asked.maxTokens, faults }], {
        rejection,
        defences,
      });
    for (const { fate, from, to } of bandsOf(at(1), asked)) {
      seen.add(fate);
      const end = Math.min(to, from + 200);
      for (const length of new Set([from, Math.floor((from + end) / 2), end])) {
        const [result] = (await run(at(length), symbolicBackend)).lanes[0].requests;
        const isEmpty = result.status === 200 && result.roomTokens === 0;
        expect([length, isEmpty ? 'empty' : fateOfRun(result, defences)]).toEqual([length, fate]);
      }
    }
  });
  await fc.assert(property, { seed: SEED, numRuns: 250 });
  expect([...seen].sort()).toEqual(['caught', 'cut', 'empty', 'fits', 'hangs', 'leaks', 'refused', 'zeros']);
});

test('a length with no room for a reply gives an empty 200, and cannot leak', () => {
  const leak = builtIn('leak');
  Object.assign(leak.deployment, { rules: 'sglang', reservedDecodeTokens: 0, decodePoolTokens: 144 });
  const bands = bandsOf(leak, { maxTokens: leak.requests.at(-1).maxTokens });
  expect([122, 128, 129, 136].map((tokens) => fateIn(bands, tokens))).toEqual(['leaks', 'leaks', 'empty', 'empty']);
});
