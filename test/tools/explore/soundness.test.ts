// `exhausted` is a promise about runs. These tests hold it against real ones, on real tokens.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { didHarm } from '../../../src/audit/report';
import { pick, seededRandom } from '../../../src/base/random';
import { possibleSteps } from '../../../src/engine/engine';
import { cpuBackend } from '../../../src/kv/host/store';
import { BUGS } from '../../../src/protocol/bugs';
import { NO_DEFENCES, REJECTIONS, TRANSFERS } from '../../../src/protocol/config';
import { FAULT_TIMINGS } from '../../../src/protocol/faults';
import { isHarm } from '../../../src/protocol/verdicts';
import { arrivalOf } from '../../../src/run/arrivals';
import { Driver } from '../../../src/run/driver';
import { jobOf } from '../../../src/run/scenario';
import { planScenario } from '../../../src/scenario/plan';
import { HOLD_ASSUMPTION, LEASE_ASSUMPTION } from '../../../src/tools/explore/assumptions';
import { DEFAULT_SEARCH, explore } from '../../../src/tools/explore/search';
import { caseFile } from '../../support/cases';
import { randomDefences } from '../../support/faults';
import { builtIn, oneLane, run, SEED } from '../../support/scenarios';
import { search, withoutTimings } from '../../support/search';

test.each([
  ['explore-truncate', 'partial-prompt'],
  ['explore-one-token', 'partial-prompt'],
  ['explore-short-replies', 'cross-tenant-read'],
  ['explore-short-replies-timed', 'cross-tenant-read'],
])('%s is a violation, whose saved run is harmed', async (name, kind) => {
  const found = await search(caseFile(`explore/${name}`));
  expect([found.result, found.counterexample.kind]).toEqual(['violation', kind]);
  expect((await found.replay()).some(isHarm)).toBe(true);
});

test('a request with no time may come after one that is listed later', async () => {
  // r1 reads what is in decode's one page. It has the same prompt as r0, so only r2 can leave anything wrong there.
  const prompts = [
    { prompt: 'a', at: 0 },
    { prompt: 'a', faults: [{ kind: 'lose-transfer' }] },
    { prompt: 'b', at: 1 },
  ];
  const requests = prompts.map((request) => ({ ...request, maxTokens: 2 }));
  const found = await search(oneLane({ pageTokens: 16, decodePoolTokens: 16 }, requests));
  const arrivals = found.counterexample.steps.flatMap(({ step }) => step.spec?.request ?? []);
  expect([found.counterexample.kind, arrivals]).toEqual(['cross-tenant-read', [0, 2, 1]]);
});

const behindCanary = (request) =>
  oneLane({ prefillPoolTokens: 16 }, [{ padToTokens: 20, maxTokens: 4, ...request }], {
    defences: { canary: 'raise' },
  });

test('a stop string that the placeholder’s token matches ends the reply before any canary is checked', async () => {
  const [stop] = (await run(behindCanary({ maxTokens: 1 }))).lanes[0].requests[0].pieces;
  expect((await search(behindCanary({ stop: 'never' }))).result).toBe('exhausted');
  const found = await search(behindCanary({ stop }));
  expect([found.counterexample.kind, await found.replay()]).toEqual(['partial-prompt', ['garbled']]);
});

test('with a trained model it cannot tell, wherever the end of a reply matters', async () => {
  const resultOf = async (scenario) => {
    const plan = planScenario(scenario);
    const job = jobOf(plan, plan.scenario.lanes[0]);
    return (await explore({ ...job, model: { ...job.model, trained: true } })).result;
  };
  const freedEarly = oneLane({}, [{ maxTokens: 3, faults: [{ kind: 'release-early' }] }]);
  const lanes = [behindCanary({}), freedEarly, oneLane({}, [{}])];
  expect(await Promise.all(lanes.map(resultOf))).toEqual(['incomplete', 'incomplete', 'exhausted']);
  expect((await search(freedEarly)).result).toBe('exhausted');
});

test('a lane whose own schedule breaks an assumption is not exhausted', async () => {
  const scenario = withoutTimings(builtIn('hold-runs-out'));
  const lane = { defences: { deferredRelease: true } };
  const saved = await (await search(scenario, lane, { holdsMayExpire: true })).save();
  expect(await search(saved)).toMatchObject({
    result: 'incomplete',
    outOfBounds: expect.stringContaining('plain run'),
  });
});

const randomRequest = fc.record({
  tenant: fc.constantFrom('a', 'b'),
  prompt: fc.constantFrom('Key lima 49 bravo bravo\nKey', 'Key: 12\nKey:', 'Door: red\nDoor:'),
  padToTokens: fc.constantFrom(undefined, undefined, 12, 20, 30),
  maxTokens: fc.constantFrom(1, 2, 5, 9, 16),
  stop: fc.constantFrom(undefined, undefined, '\n'),
  faults: fc.subarray([...Object.keys(FAULT_TIMINGS), 'release-early', 'disconnect'], { maxLength: 2 }),
});

const randomLane = fc
  .record({
    deployment: fc.record({
      pageTokens: fc.constantFrom(4, 8),
      prefillPoolTokens: fc.constantFrom(32, 64),
      decodePoolTokens: fc.constantFrom(40, 48, 64),
      chunkTokens: fc.constantFrom(16, 64),
      transfer: fc.constantFrom(...TRANSFERS, 'push'),
      prefixCache: fc.constantFrom(false, false, true),
      rules: fc.constantFrom('simple', 'simple', 'sglang'),
      reservedDecodeTokens: fc.constant(0),
    }),
    requests: fc.array(randomRequest, { minLength: 2, maxLength: 2 }),
    rejection: fc.constantFrom(...REJECTIONS),
    defences: fc.oneof(fc.constant(NO_DEFENCES), randomDefences),
  })
  .map(({ deployment, requests, ...lane }) => {
    const withFaults = requests.map((each) => ({
      ...each,
      faults: [...new Set(each.faults)].map((kind) => ({ kind })),
    }));
    return oneLane(deployment, withFaults, lane);
  });

/** Long replies on a pool that is just too large for short ones to reuse a page. */
const tightLane = fc
  .record({
    decodePoolTokens: fc.constantFrom(32, 40, 48, 56),
    transfer: fc.constantFrom(...TRANSFERS),
    maxTokens: fc.tuple(fc.integer({ min: 6, max: 16 }), fc.integer({ min: 3, max: 16 })),
    kind: fc.constantFrom('release-early', 'disconnect', 'fail-send'),
  })
  .map(({ maxTokens, kind, ...deployment }) =>
    oneLane(deployment, [
      { prompt: 'Key lima 49 bravo bravo\nKey', maxTokens: maxTokens[0], faults: [{ kind }] },
      { prompt: 'Door: red\nDoor:', maxTokens: maxTokens[1] },
    ]),
  );

/** Three prompts, of which two are the same, on a prefill pool that holds one. Any one bug may be there. */
const tieredLane = fc
  .record({
    deployment: fc.record({
      hostPoolTokens: fc.constantFrom(8, 32),
      asyncScheduling: fc.boolean(),
      chunkTokens: fc.constantFrom(8, 64),
      transfer: fc.constantFrom(...TRANSFERS),
    }),
    bugs: fc.subarray([...BUGS], { maxLength: 1 }),
    defences: fc.record({ zeroOnRelease: fc.boolean(), canary: fc.constantFrom('off', 'raise') }),
    again: fc.record({
      adapter: fc.constantFrom(undefined, 'x'),
      faults: fc.subarray([{ kind: 'lose', what: 'load' }]),
    }),
  })
  .map(({ deployment, again, ...lane }) => {
    const saying = (word, more) => ({ tenant: word, prompt: ` ${word}`.repeat(16), maxTokens: 9, ...more });
    const sizes = { prefillPoolTokens: 24, decodePoolTokens: 40, prefixCache: true };
    return oneLane({ ...sizes, ...deployment }, [saying('red'), saying('blue'), saying('red', again)], lane);
  });

/** A run in which any step may take any time. A timer that is assumed to be long ends only when nothing else is left to do. */
async function walk({ config, model, requests }, assumptions, random) {
  const reports = [];
  const driver = new Driver(config, model, cpuBackend, {
    callOf: (index) => requests[index],
    onEnd: (report) => reports.push(report),
  });
  const long = [
    assumptions.includes(HOLD_ASSUMPTION) && 'expire',
    assumptions.includes(LEASE_ASSUMPTION) && 'expire-lease',
  ];
  const arrivals = requests.map((request, index) => arrivalOf(index, request, config));
  // Some kinds of step are slow for a whole run, or a long reply would seldom overlap anything.
  const weights = new Map();
  const weightOf = ({ kind }) => weights.get(kind) ?? weights.set(kind, pick(random, [1, 4, 16])).get(kind);
  for (;;) {
    const possible = [...possibleSteps(driver.engine), ...arrivals.slice(0, 1)];
    const prompt = possible.filter(({ kind }) => !long.includes(kind));
    const choices = (prompt.length > 0 ? prompt : possible).flatMap((step) => Array(weightOf(step)).fill(step));
    if (choices.length === 0) break;
    const step = pick(random, choices);
    if (step === arrivals[0]) arrivals.shift();
    await driver.take({ step, dueMs: 0 });
  }
  driver.audit.finish();
  return reports;
}

test('no run of an exhausted lane is harmed, at any timing within its assumptions', { tags: ['slow'] }, async () => {
  const passes = [];
  const property = fc.asyncProperty(fc.oneof(randomLane, tightLane, tieredLane), fc.nat(), async (scenario, seed) => {
    const plan = planScenario(scenario);
    const job = jobOf(plan, plan.scenario.lanes[0]);
    const { result, assumptions, wholeReplies } = await explore(job, { ...DEFAULT_SEARCH, maxStates: 4_000 });
    if (result !== 'exhausted') return;
    passes.push(wholeReplies);
    for (let stream = 0; stream < 25; stream++) {
      const reports = await walk(job, assumptions, seededRandom(seed, stream));
      expect(reports.filter(didHarm).map(({ verdict }) => verdict)).toEqual([]);
    }
  });
  await fc.assert(property, { seed: SEED, numRuns: 160 });
  expect(new Set(passes)).toEqual(new Set([true, false]));
});
