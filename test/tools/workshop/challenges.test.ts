import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import standard from '../../../public/workshop/standard.json';
import { DEFENCES } from '../../../src/tools/matrix/defences';
import { completionCode, readCompletionCode } from '../../../src/tools/workshop/class-code';
import { startingEntries } from '../../../src/tools/workshop/entries';
import { judge } from '../../../src/tools/workshop/judge';
import { openWorkshop, readProgress } from '../../../src/tools/workshop/pack';
import { solve } from '../../../src/tools/workshop/solve';
import { fill } from '../../../src/tools/workshop/template';

const { pack, variables } = openWorkshop(null, 'maple 7');
const refusalOf = async (id, entries) => {
  const challenge = pack.challenges.find((candidate) => candidate.id === id);
  return (await judge(challenge, variables, { ...startingEntries(challenge, variables), ...entries })).refusal;
};

test('for every size that a class can draw, each challenge starts unsolved and can be solved', async () => {
  const byPool = new Map(
    Array.from({ length: 80 }, (_, code) => openWorkshop(null, `class ${code}`).variables).map((drawn) => [
      drawn.pool,
      drawn,
    ]),
  );
  expect(byPool.size).toBe(10);
  for (const drawn of byPool.values()) {
    const answers = {};
    for (const challenge of pack.challenges) {
      expect((await judge(challenge, drawn, startingEntries(challenge, drawn))).refusal, challenge.id).not.toBeNull();
      answers[challenge.id] = (await solve(challenge, drawn))?.entries;
      expect(answers[challenge.id], `${challenge.id} with a pool of ${drawn.pool}`).toBeDefined();
    }
    expect(answers.shortest).toEqual({ length: String(drawn.edgePool - 6) });
    // The log must let a learner reason to the audit's answer: everyone served before the long prompt.
    expect(answers['who-was-exposed'].responses).toEqual([4, 5].map((index) => `req-${drawn.ids[index]}`));
    expect(answers['who-was-exposed'].victims.sort()).toEqual([0, 1, 3].map((index) => drawn.tenants[index]).sort());
  }
});

test('a class code gives the same class however it is typed, and another code another flag', () => {
  expect(openWorkshop(null, ' MAPLE-7 ').variables).toEqual(variables);
  expect(openWorkshop(null, 'maple 8').variables.flag).not.toBe(variables.flag);
});

test('a class of version 1 keeps its flags and sizes', () => {
  expect([variables.flag, variables.pool, variables.tenants.join()]).toMatchInlineSnapshot(`
    [
      "FLAG-nBh76q",
      104,
      "airline,museum,insurer,clinic,bakery,retailer",
    ]
  `);
});

describe('judging runs the settings', () => {
  test.each([
    ['leak-a-flag', { length: `${variables.pool + 11}` }],
    ['late-write', { chosen: ['proxy'] }],
    ['choose-defences', { chosen: ['canary-raise', 'deferred', 'at-admission', 'pool'] }],
    [
      'marker-test',
      {
        marker: 'my own words',
        planted: 'my own words come first\nthen more',
        copies: '9',
        length: `${variables.pool}`,
      },
    ],
  ])('so another valid answer to %s passes', async (id, entries) => {
    expect(await refusalOf(id, entries)).toBeNull();
  });

  test.each([
    ['config-fix', { window: '64' }, 'was rejected, with a 400'],
    ['late-write', { chosen: ['canary-raise'] }, 'was caught'],
    ['late-write', { chosen: ['deferred', 'proxy'] }, 'no more than 1'],
    ['choose-defences', { chosen: ['canary-raise', 'deferred', 'checksum'] }, 'more bytes'],
    ['marker-test', { marker: '▸▸▸▸▸▸', length: `${variables.pool}` }, 'passes on the buggy engine'],
    ['marker-test', { marker: 'two years' }, 'passes on the buggy engine'],
    ['shortest', { length: '1e2' }, 'use a whole number'],
  ])('so %s with %j is refused', async (id, entries, reason) => {
    expect(await refusalOf(id, entries)).toContain(reason);
  });
});

test('four challenges are core, and every defence on offer runs somewhere', () => {
  expect(pack.challenges.filter((challenge) => challenge.core)).toHaveLength(4);
  const { among } = pack.challenges.find(({ id }) => id === 'choose-defences').inputs[0];
  const statuses = DEFENCES.filter(({ key }) => among.includes(key)).map(({ status }) => status);
  expect(new Set(statuses)).toEqual(new Set(['shipped', 'private']));
});

test("the docs' examples load, and the challenge can be solved", async () => {
  const [example, progress] = [...readFileSync('docs/challenges.md', 'utf8').matchAll(/```json\n(.*?)```/gs)].map(
    ([, json]) => JSON.parse(json),
  );
  const own = openWorkshop(example, '');
  expect((await solve(own.pack.challenges[0], own.variables)).entries).toEqual({ length: '58' });
  expect(readProgress(progress)).toEqual(progress);
  expect(() => readProgress({ ...progress, version: 2 })).toThrow('Upgrade');
});

test.each([
  ['goal', 'Find {{flg}}', 'challenges[0]: "{{flg}}" names no variable'],
  ['checks', [{ kind: 'request', request: 'lng', status: 200, otherwise: 'No' }], 'checks[0]: names no request'],
  ['checks', [{ kind: 'request', request: 'long', otherwise: 'No' }], 'could never fail'],
  ['runs', [{ version: 1 }], 'runs[0]: deployment: is missing'],
  ['id', 'shortest', 'is used twice'],
  ['hint', [], 'Did you mean "hints"?'],
])('a challenge file with a bad %s is refused when it is loaded', (field, value, message) => {
  const file = structuredClone(standard);
  file.challenges[0][field] = value;
  expect(() => openWorkshop(file, '')).toThrow(message);
});

test("a learner's text is never read as a template, and a template cannot grow without bound", () => {
  expect(fill({ prompt: '{{typed}}' }, { typed: '{{flag}}', flag: 'x' })).toEqual({ prompt: '{{flag}}' });
  expect(() => fill([{ repeat: 100, in: [{ repeat: 100, in: [{ repeat: 100 }] }] }], {})).toThrow('grows past');
});

test('a completion code reads back only for its learner and class', () => {
  const solved = [true, true, false, true, false, false, false, true];
  const code = completionCode('standard', 'maple 7', 'Team One', solved);
  expect(readCompletionCode(` ${code.toLowerCase()}`, 'standard', 'Maple7', 'team one', 8)).toEqual(solved);
  expect(readCompletionCode(code, 'standard', 'maple 7', 'Team Two', 8)).toBeNull();
  expect(readCompletionCode(code.replace('8B', 'FF'), 'standard', 'maple 7', 'Team One', 8)).toBeNull();
});
