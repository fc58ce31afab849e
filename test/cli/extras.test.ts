// What a run says of adapters, and of a bug that cannot act.
import { expect, test } from 'vitest';
import { configOf } from '../../src/run/scenario';
import { checkScenario, planScenario } from '../../src/scenario/plan';
import { withExtras } from '../../src/text/extras';
import { describeLane } from '../../src/text/lanes';
import { explainVerdict } from '../../src/text/verdicts';
import { builtIn, run } from '../support/scenarios';
import { search } from '../support/search';

function oneShop() {
  const scenario = builtIn('wrong-adapter');
  return { ...scenario, requests: scenario.requests.map((request) => ({ ...request, tenant: 'shop' })) };
}

test('a wrong hit names both adapters', async () => {
  const [, second] = (await run(oneShop())).lanes[0].requests;
  expect(withExtras(second)).toBe(', with the adapter “toys”');
  expect(explainVerdict(second)).toBe('read slots made by the adapter “books”, not “toys”');
  expect((await search(oneShop())).counterexample.message).toContain('made by the adapter “books”, not “toys”');
});

test.each([
  ['early-read', { prefixCache: false }, 'needs a prefix cache + the bug load-not-awaited (idle without a host tier)'],
  ['wrong-adapter', { prefixCache: false }, '(idle without a prefix cache)'],
  ['late-step', { asyncScheduling: false }, '(idle without async scheduling)'],
  ['early-send', { transfer: 'pull' }, '(idle without pushed transfers)'],
  ['source-reused', { transfer: 'pull' }, '(idle without pushed transfers)'],
])('the bug of %s is called idle under %j, and does no harm', async (name, change, words) => {
  const heading = (file) => describeLane(configOf(checkScenario(file), checkScenario(file).lanes[0]));
  const scenario = builtIn(name);
  const changed = { ...scenario, deployment: { ...scenario.deployment, ...change } };
  expect(heading(scenario)).not.toContain('idle');
  expect(heading(changed)).toContain(words);
  expect(new Set((await run(changed)).lanes[0].requests.map(({ verdict }) => verdict))).toEqual(new Set(['correct']));
});

test.each([
  ['failed-load', { faults: [] }, 'a lost load'],
  ['wrong-adapter', { adapter: undefined }, 'an adapter'],
  ['image-id', { image: undefined }, 'an image'],
  ['host-salt', { cacheSalt: undefined }, 'a salt'],
  ['early-send', { prompt: 'Short' }, 'a prompt of several chunks'],
])('the bug of %s is called idle where every request has %j', async (name, change, words) => {
  const heading = async (file) => {
    const [{ config, requests }] = (await run(file)).lanes;
    return describeLane(config, requests);
  };
  const scenario = builtIn(name);
  expect(await heading(scenario)).not.toContain('idle');
  const requests = scenario.requests.map((request) => ({ ...request, ...change }));
  expect(await heading({ ...scenario, requests })).toContain(`(idle without ${words})`);
});

test('text in place of a list is one problem, and an image must fit its prompt', () => {
  const problemsOf = (edit) => {
    const scenario = builtIn('image-id');
    edit(scenario);
    try {
      planScenario(scenario);
    } catch ({ problems }) {
      return problems.map(({ field }) => field);
    }
  };
  expect(problemsOf(({ lanes }) => Object.assign(lanes[0], { bugs: 'load-not-awaited' }))).toEqual(['lanes[0].bugs']);
  expect(problemsOf(({ requests }) => Object.assign(requests[0].image, { tokens: 34 }))).toEqual([
    'requests[0].image.tokens',
  ]);
});
