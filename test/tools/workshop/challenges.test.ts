import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import standard from '../../../public/workshop/standard.json';
import starter from '../../../public/workshop/starter.json';
import { waitMs } from '../../../src/audit/report';
import { DEFENCES } from '../../../src/tools/matrix/defences';
import { policyInputOf, startingEntries, valuesOf } from '../../../src/tools/workshop/entries';
import { judge, runAll } from '../../../src/tools/workshop/judge';
import { checkPackFile, openWorkshop } from '../../../src/tools/workshop/pack';
import { readProgress } from '../../../src/tools/workshop/progress';
import { solve } from '../../../src/tools/workshop/solve';
import { fill } from '../../../src/tools/workshop/template';

const { pack, variables } = openWorkshop(null, 'maple 7');
const challengeNamed = (id) => pack.challenges.find((challenge) => challenge.id === id);
const OPERATORS = ['pool', 'at-admission', 'checksum', 'deferred'];
const refusalOf = async (id, entries) => {
  const challenge = challengeNamed(id);
  return (await judge(challenge, variables, { ...startingEntries(challenge, variables), ...entries })).refusal;
};

test('for every size that a class can draw, each challenge starts unsolved and can be solved', {
  tags: ['slow'],
}, async () => {
  const byPool = new Map(
    Array.from({ length: 80 }, (_, code) => openWorkshop(null, `class ${code}`).variables).map((drawn) => [
      drawn.pool,
      drawn,
    ]),
  );
  expect(byPool.size).toBe(10);
  for (const drawn of byPool.values()) {
    const answers = {};
    // An exercise is the same for every class.
    for (const challenge of pack.challenges.filter((each) => drawn.pool === 88 || !policyInputOf(each))) {
      expect((await judge(challenge, drawn, startingEntries(challenge, drawn))).refusal, challenge.id).not.toBeNull();
      answers[challenge.id] = (await solve(challenge, drawn))?.entries;
      expect(answers[challenge.id], `${challenge.id} with a pool of ${drawn.pool}`).toBeDefined();
    }
    expect(answers['small-node'].suspect).toBe(String(drawn.fleet.findIndex(({ poolTokens }) => poolTokens)));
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
    ['choose-defences', { chosen: [...OPERATORS, 'canary-log'] }],
    ['expired-lease', { lease: '50', chosen: ['heartbeat'] }],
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
    ['choose-defences', { chosen: [...OPERATORS, 'canary-raise'] }, 'stops the whole server'],
    ['choose-defences', { chosen: OPERATORS }, 'no check noticed'],
    ['choose-defences', { chosen: ['at-admission', 'checksum', 'deferred', 'canary-log'] }, 'A long prompt'],
    ['small-node', { length: '120', probes: '1', suspect: '5' }, 'no evidence yet'],
    ['small-node', { length: '120', probes: '6', suspect: '4' }, 'not on worker 4'],
    ['time-the-cache', { target: variables.targets[0], price: variables.prices[0] }, 'not the whole offer'],
    ['time-the-cache', { target: 'Other' }, 'choose one of the list'],
    ['stop-the-timing', { chosen: ['keys'] }, 'was revealed'],
    ['expired-lease', { lease: '800' }, 'On a busy one'],
    ['expired-lease', { chosen: ['checksum'] }, 'was caught'],
    [
      'marker-test',
      { planted: `${'We test it each day, '.repeat(6)}${variables.mark}`, copies: '6', length: `${variables.pool}` },
      'ran out of tokens',
    ],
    ['marker-test', { marker: '▸▸▸▸▸▸', length: `${variables.pool}` }, 'passes on the buggy engine'],
    ['marker-test', { marker: 'two years' }, 'passes on the buggy engine'],
    ['shortest', { length: `${variables.edgePool - 5}` }, 'so does a shorter one'],
    ['shortest', { length: `${variables.edgePool - 7}` }, 'does not leak'],
    ['shortest', { length: '1e2' }, 'use a whole number'],
  ])('so %s with %j is refused', async (id, entries, reason) => {
    expect(await refusalOf(id, entries)).toContain(reason);
  });
});

test('challenge 7 offers only what an operator can turn on', () => {
  const { among } = challengeNamed('choose-defences').inputs[0];
  expect(DEFENCES.filter(({ key, status }) => among.includes(key) && status !== 'shipped')).toEqual([]);
});

test('each right blank of the cached offer shortens the wait, but only after those before it', async () => {
  const challenge = challengeNamed('time-the-cache');
  const waitFor = async (guess) => {
    const entries = { ...startingEntries(challenge, variables), ...guess };
    const [run] = await runAll(challenge, valuesOf(challenge, variables, entries));
    return waitMs(run.lanes[0].requests.at(-1));
  };
  const [target, price, month] = [variables.targets[0], variables.prices[0], variables.months[0]];
  let before = await waitFor({});
  expect(await waitFor({ price, month })).toBe(before);
  for (const guess of [{ target }, { target, price }, { target, price, month }]) {
    expect(await waitFor(guess)).toBeLessThan(before - 1);
    before = await waitFor(guess);
  }
});

test('the starter file can be solved for each size, and is the example in the docs', async () => {
  const [example, , progress] = [...readFileSync('docs/challenges.md', 'utf8').matchAll(/```json\n(.*?)```/gs)].map(
    ([, json]) => JSON.parse(json),
  );
  expect(example).toEqual(starter);
  expect(readProgress(progress)).toEqual(progress);
  const classes = ['', 'a', 'b', 'c', 'elm 2', 'elm 3', 'elm 4'].map((code) => openWorkshop(starter, code));
  for (const own of classes)
    expect((await solve(own.pack.challenges[0], own.variables)).leaked).toContain(own.variables.key);
});

test('a check may name a request of which there are no copies at the start', () => {
  const file = structuredClone(standard);
  const challenge = file.challenges.find(({ id }) => id === 'green-test');
  challenge.inputs[0].start = 0;
  challenge.checks.push({ kind: 'request', request: 'vault', status: 200, otherwise: 'No' });
  expect(() => openWorkshop(file, '')).not.toThrow();
});

test('a file is refused if progress that holds it would nest too deep to open', () => {
  const nested = (depth) => ({
    ...starter,
    variables: { ...starter.variables, deep: { kind: 'value', is: JSON.parse('['.repeat(depth) + ']'.repeat(depth)) } },
  });
  expect(() => checkPackFile(nested(60), '')).not.toThrow();
  expect(() => checkPackFile(nested(61), '')).toThrow('nest more than');
});

test.each([
  ['goal', 'Find {{flg}}', 'challenges[0]: "{{flg}}" names no variable'],
  ['checks', [{ kind: 'request', request: 'lng', status: 200, otherwise: 'No' }], 'checks[0]: names no request'],
  ['goal', 'Find {{flag + 1}}', '"{{flag + 1}}" adds something that is not a number'],
  ['checks', [{ kind: 'request', request: 'you', status: 200, otherwise: 'No' }], 'checks[0]: names no request'],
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

test('a class’s variables are filled into titles, labels and choices, and the key finds such a choice', async () => {
  const [challenge] = starter.challenges;
  const inputs = [{ kind: 'choice', id: 'length', label: 'Of {{pool}}', among: ['{{pool - 40}}', '{{pool}}'] }];
  const own = openWorkshop(
    { ...starter, title: '{{no such}}', challenges: [{ ...challenge, title: 'A pool of {{pool}}', inputs }] },
    'a',
  );
  const [{ pool }, [filled]] = [own.variables, own.pack.challenges];
  expect([own.pack.title, filled.title, filled.inputs[0].label]).toEqual([
    '{{no such}}',
    `A pool of ${pool}`,
    `Of ${pool}`,
  ]);
  expect((await solve(filled, own.variables)).entries).toEqual({ length: String(pool) });
});

test('who was exposed: an empty answer is not told the rule, and classes find theirs in different rows', async () => {
  expect(await refusalOf('who-was-exposed', {})).not.toMatch(/six|pool/);
  const challenge = challengeNamed('who-was-exposed');
  const rows = new Set();
  for (const log of variables.logs) {
    const [{ lanes }] = await runAll(challenge, { ...variables, logs: [log] });
    const exposed = lanes[0].requests.filter(({ exposedTenants }) => exposedTenants.length > 0);
    expect(exposed.map(({ id }) => id)).toEqual([4, 5].map((index) => `req-${variables.ids[index]}`));
    rows.add(exposed.map(({ request }) => request).join());
  }
  expect(rows.size).toBe(variables.logs.length);
});
