// Each bug's built-in, with no hint of timing.
import { expect, test } from 'vitest';
import { BUGS } from '../../../src/protocol/bugs';
import { isHarm } from '../../../src/protocol/verdicts';
import { builtIn, QUICK_BUILT_INS } from '../../support/scenarios';
import { search } from '../../support/search';

const NAMES = QUICK_BUILT_INS.filter((name) => builtIn(name).lanes[0].bugs);
const isLarge = (name) => builtIn(name).requests.length > 3;
const KINDS = { 'host-salt': 'prefix-revealed', 'late-zeroing': 'unwritten-read' };

async function expectFoundAndFixed(name) {
  const { requests, lanes, ...rest } = builtIn(name);
  const untimed = requests.map(({ at: _, faults = [], ...request }) => ({
    ...request,
    faults: faults.filter(({ kind }) => kind === 'lose'),
  }));
  const found = await search({ ...rest, requests: untimed, lanes });
  expect([found.result, found.counterexample.kind]).toEqual(['violation', KINDS[name] ?? 'cross-tenant-read']);
  expect((await found.replay()).some(isHarm)).toBe(true);
  expect((await search({ ...rest, requests: untimed, lanes: [lanes[1]] })).result).toBe('exhausted');
}

test('every bug has a built-in', () => {
  expect(NAMES.flatMap((name) => builtIn(name).lanes[0].bugs).sort()).toEqual(BUGS.toSorted());
});

test.each(NAMES.filter((name) => !isLarge(name)))('%s is found, and its fix is exhausted', expectFoundAndFixed);
test.each(NAMES.filter(isLarge))('%s is found, and its fix is exhausted', { tags: ['slow'] }, expectFoundAndFixed);
