import { basename } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { describe, expect, test } from 'vitest';
import { run } from '../../src/api';
import { kvlab } from '../support/command';
import { builtIn } from '../support/scenarios';
import { weightsOrSkip } from '../support/weights';
import { namesIn, pathOf, released } from './fixtures';
import { outcomesOf } from './observe.js';

const TRUE_SCALE = /\/(incident|scaled-down)$/;

/** One test for each fixture. Those at true scale are slow. */
function testEach(fixtures, title, check) {
  for (const fixture of fixtures)
    test(`${fixture} ${title}`, { tags: TRUE_SCALE.test(fixture) ? ['slow'] : [] }, () => check(fixture));
}

async function expectFromCommand(scenario, outcomes) {
  const { code, stdout, stderr } = await kvlab(['run', scenario, '--json', '--backend', 'cpu']);
  expect([code, stderr]).toEqual([0, '']);
  expect(outcomesOf(JSON.parse(stdout))).toMatchObject(released(outcomes));
}

async function expectFromApi(scenario, outcomes) {
  expect(outcomesOf(await run(scenario, { backend: 'cpu' }))).toMatchObject(released(outcomes));
}

const expectFileToRun = (fixture) => expectFromApi(pathOf(`${fixture}.json`), `${fixture}.outcomes.json`);
const expectBuiltInToRun = (fixture) => expectFromApi(basename(fixture), `${fixture}.outcomes.json`);

testEach(namesIn('a558590/built-ins'), 'gives its released verdicts, statuses and text', (fixture) =>
  expectFromCommand(basename(fixture), `${fixture}.json`),
);

// One that has not changed is run from its file, below.
const hasChanged = (fixture) => !isDeepStrictEqual(builtIn(basename(fixture)), released(`${fixture}.json`));
testEach(
  namesIn('1f470fb/built-ins').filter(hasChanged),
  'gives its released verdicts, statuses and text',
  expectBuiltInToRun,
);

testEach(namesIn('a558590/counterexamples'), 'replays as it did', (fixture) =>
  expectFromCommand(pathOf(`${fixture}.json`), `${fixture}.outcomes.json`),
);

testEach(
  namesIn('1f470fb/built-ins', '1f470fb/counterexamples', '1f470fb/scenarios', '1f470fb/fleets'),
  'runs from its file as it did',
  expectFileToRun,
);

describe('with the real weights', { tags: ['slow'] }, () => {
  test.for(namesIn('1f470fb/trained'))('%s runs from its file as it did', async (fixture, context) => {
    await weightsOrSkip(context);
    await expectFileToRun(fixture);
  });
});

test.each(namesIn('1f470fb/fleets'))('%s, from check --save, replays traffic as it did', async (fixture) => {
  const flags = ['--fleet', pathOf(`${fixture}.json`), '--column', 'worker=worker', '--json'];
  const { code, stdout } = await kvlab(['replay', pathOf('1f470fb/traffic.csv'), ...flags]);
  expect([code, JSON.parse(stdout)]).toMatchObject([1, released(`${fixture}.replay.json`)]);
});

test('the matrix keeps every released cell and control', { tags: ['slow'] }, async () => {
  const now = JSON.parse((await kvlab(['matrix', '--json'])).stdout);
  const including = (entries) => expect.arrayContaining(entries.map((entry) => expect.objectContaining(entry)));
  for (const release of ['a558590', '1f470fb']) {
    const { version, cells, controls } = released(`${release}/matrix.json`);
    expect(now).toMatchObject({ version, cells: including(cells), controls: including(controls) });
  }
});
