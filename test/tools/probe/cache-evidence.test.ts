// The cache check's statistics, on made-up times. Nothing here reads a clock.
import { expect, test } from 'vitest';
import { seededRandom } from '../../../src/base/random';
import { LOOKS, weigh } from '../../../src/tools/probe/cache-evidence';

const NOISES = {
  even: (uniform) => 20 * uniform(),
  'long tail': (uniform) => 5 / uniform() ** 0.7,
  stalls: (uniform) => 2 * uniform() + (uniform() < 0.15 ? 400 * uniform() : 0),
  'growing load': (uniform, round) => 2 * round + 5 * uniform(),
};

/** One run of the check, where a fresh prompt takes 100 ms and B's key is slower than A's. */
function findingOf(uniform, { noise = NOISES.even, savesA = () => 0, savesB = () => 0, counts = false, saysOn }) {
  const samples = { firstOfA: [], repeatByA: [], freshOfB: [], repeatByB: [] };
  for (const rounds of LOOKS) {
    for (let round = samples.firstOfA.length; round < rounds; round++) {
      const sample = (ms, saved) => ({ ms: ms - saved + noise(uniform, round), hit: counts && saved > 0 });
      samples.firstOfA.push(sample(100, 0));
      samples.repeatByA.push(sample(100, savesA()));
      samples.freshOfB.push(sample(130, 0));
      samples.repeatByB.push(sample(130, savesB()));
    }
    const { kind } = weigh(samples, saysOn);
    if (kind !== 'unclear') return kind;
  }
  return 'unclear';
}

function tally(runs, settingsOf) {
  const random = seededRandom(1, 0);
  const uniform = () => (random(2 ** 30) + 1) / 2 ** 30;
  const counts = { shared: 0, separate: 0, none: 0, unclear: 0 };
  for (let run = 0; run < runs; run++) counts[findingOf(uniform, settingsOf(uniform))]++;
  return counts;
}

test.each(Object.keys(NOISES))('false alarms stay under 1 in 1,000: %s', { tags: ['slow'] }, (name) => {
  // With a cache that is said to be on and never shows, every look is taken.
  expect(tally(10_000, () => ({ noise: NOISES[name], saysOn: true })).shared).toBeLessThanOrEqual(10);
});

test.each(Object.keys(NOISES))('a plain gain is shared, or separate where only A has it: %s', (name) => {
  const [noise, saves] = [NOISES[name], () => 70];
  const shared = tally(200, () => ({ noise, savesA: saves, savesB: saves }));
  expect([shared.shared > 190, shared.separate + shared.none]).toEqual([true, 0]);
  expect(tally(200, () => ({ noise, savesA: saves })).separate).toBeGreaterThan(170);
});

test('with no gain and little noise there is no cache, unless the server says that there is', () => {
  const noise = (uniform) => 4 * uniform();
  expect(tally(200, () => ({ noise })).none).toBeGreaterThan(190);
  expect(tally(50, () => ({ noise, saysOn: true })).unclear).toBe(50);
});

test('a gain that is lost in the noise is unclear', () => {
  const saves = () => 30;
  const found = tally(500, () => ({ noise: (uniform) => 600 * uniform(), savesA: saves, savesB: saves }));
  expect(found.unclear).toBeGreaterThan(450);
  expect(found.separate + found.none).toBeLessThanOrEqual(2);
});

test.each([true, false])('a fleet in which one repeat in four hits is seldom a pass (counts: %s)', (counts) => {
  const found = tally(500, (uniform) => {
    const saves = () => (uniform() < 0.25 ? 70 : 0);
    return { noise: (each) => 4 * each(), savesA: saves, savesB: saves, counts };
  });
  expect(found.separate + found.none).toBeLessThanOrEqual(5);
});

test('counts that call a fresh prompt cached are not believed', () => {
  const hits = Array.from({ length: 12 }, (_, index) => ({ ms: 100 + index, hit: true }));
  expect(weigh({ firstOfA: hits, repeatByA: hits, freshOfB: hits, repeatByB: hits })).toEqual({ kind: 'unclear' });
});
