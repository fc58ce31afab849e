import { expect, test } from 'vitest';
import { kvlab } from '../support/command';
import { namesIn, pathOf, released } from './fixtures';
import { outcomesOf } from './observe.js';

async function outcomesOnCpu(scenario) {
  const { code, stdout, stderr } = await kvlab(['run', scenario, '--json', '--backend', 'cpu']);
  expect([code, stderr]).toEqual([0, '']);
  return outcomesOf(JSON.parse(stdout));
}

test.each(namesIn('built-ins'))('%s gives its released verdicts, statuses and text', async (name) => {
  expect(await outcomesOnCpu(name)).toMatchObject(released(`built-ins/${name}.json`));
});

test.each(namesIn('counterexamples'))('the counterexample saved from %s replays as it did', async (name) => {
  expect(await outcomesOnCpu(pathOf(`counterexamples/${name}.json`))).toMatchObject(
    released(`counterexamples/${name}.outcomes.json`),
  );
});

test('the matrix keeps every released cell and control', async () => {
  const now = JSON.parse((await kvlab(['matrix', '--json'])).stdout);
  const { version, cells, controls } = released('matrix.json');
  const including = (entries) => expect.arrayContaining(entries.map((entry) => expect.objectContaining(entry)));
  expect(now).toMatchObject({ version, cells: including(cells), controls: including(controls) });
});
