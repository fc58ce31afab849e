import { expect, test } from 'vitest';
import { z } from 'zod';
import { readJsonFile } from '../../src/scenario/json';
import { planScenario } from '../../src/scenario/plan';
import { scenarioSchema } from '../../src/scenario/schema';
import { builtIn, resultOf, run } from '../support/scenarios';

const planFile = (bytes) => planScenario(readJsonFile(bytes));

const traffic = { count: 2, tenants: ['a'], minTokens: 60, maxTokens: 60 };

test.each([
  ['deployment.pageTokens', 12, 'deployment.pageTokens: must be one of 1, 2, 4'],
  ['deployment.prefillPoolTokens', 3e6, 'deployment.prefillPoolTokens: must be a whole number from 8 to 2,097,152'],
  [
    'deployment.contextTokens',
    '192',
    'deployment.contextTokens: must be a whole number from 8 to 16,777,216, not "192"',
  ],
  ['deployment.pageTokens', 256, 'deployment.prefillPoolTokens: is less than one page'],
  ['deployment', undefined, 'deployment: is missing'],
  ['requests.0.maxTokns', 4, 'requests[0].maxTokns: is not a known field. Did you mean "maxTokens"?'],
  ['requests.1.id', 'note', 'requests[1].id: "note" is already used by requests[0]'],
  ['requests.2.padToTokens', 3, "requests[2].padToTokens: is under the prompt's own 9 tokens"],
  ['requests.2.padToTokens', 1e12, 'requests[2].padToTokens: must be a whole number from 1 to 4,194,304'],
  ['requests.0.stop', '', 'requests[0].stop: must'],
  ['requests.0.faults', [{ kind: 'disconect' }], 'requests[0].faults[0].kind: must give a kind'],
  ['requests.0.faults', [{ kind: 'disconnect', msPerPage: 1 }], 'faults[0].msPerPage: is not a known field'],
  ['lanes.0.defences', { canary: true }, 'lanes[0].defences.canary: must be one of "off"'],
  ['requests', [], 'requests: is empty'],
  ['lanes.0.expect.lng', 'leaked', 'lanes[0].expect.lng: names no request. Did you mean "long"?'],
  ['lanes.0.expect.long', 'leak', 'lanes[0].expect.long: must be one of "leaked"'],
  ['lanes.1.name', 'buggy', 'lanes[1].name: "buggy" is already used'],
  ['traffic', { ...traffic, minTokens: 5 }, 'traffic.minTokens: is too short'],
  ['traffic', { ...traffic, count: 10_000, maxTokens: 1e6 }, 'traffic.count: times maxTokens is over'],
  ['version', 2, 'version: is 2, and this release reads 1. Upgrade'],
])('%s = %j is refused by name', (path, value, message) => {
  const scenario = builtIn('leak');
  const keys = path.split('.');
  keys.slice(0, -1).reduce((parent, key) => parent[key], scenario)[keys.at(-1)] = value;
  expect(() => planScenario(scenario)).toThrow(message);
});

test.each([
  ['', 'empty'],
  ['{\n  "version": 1,\n}', 'Line 3, column 1'],
  ['{"seed": 1, "seed": 2}', '"seed" is given twice'],
  ['{ // note\n}', 'JSON has no comments'],
  ['['.repeat(100_000), 'nest more than 64 deep'],
  ['null', 'must be an object'],
])('malformed file %# names the cause', (text, message) => {
  expect(() => planFile(Buffer.from(text, 'latin1'))).toThrow(message);
});

test('a BOM, CRLF or UTF-16 changes nothing', () => {
  const text = JSON.stringify({ ...builtIn('leak'), title: 'Clé 🔑' }, null, 2);
  const utf16 = (source) => Buffer.from(source, 'utf16le');
  const files = [text, `\uFEFF${text}`].flatMap((source) => [
    Buffer.from(source),
    utf16(source),
    utf16(source).swap16(),
  ]);
  for (const bytes of [...files, Buffer.from(text.replaceAll('\n', '\r\n'))]) {
    expect(planFile(bytes)).toEqual(planScenario(JSON.parse(text)));
  }
});

test.each(['utf8', 'latin1'] as const)('one accent among English words survives in %s', (encoding) => {
  const title = 'The thing and the other thing that is in the café of the nation and the station';
  expect(readJsonFile(Buffer.from(JSON.stringify({ title }), encoding))).toEqual({ title });
});

test('padding gives exactly that length, from the seed', () => {
  const longPrompt = (seed) => planScenario({ ...builtIn('leak'), seed }).requests[2].tokens;
  expect(longPrompt(1)).toHaveLength(136);
  expect(longPrompt(1)).toEqual(longPrompt(1));
  expect(longPrompt(1)).not.toEqual(longPrompt(2));
});

test('a request may be named like a property of every object', async () => {
  const scenario = builtIn('cold-pool');
  scenario.requests.push({ id: 'constructor', tenant: 'toString', prompt: '' });
  expect(resultOf(await run(scenario), 'buggy', 'constructor').expected).toBeNull();
});

test('the published JSON Schema is current (update it with: npm test -- -u)', async () => {
  const schema = z.toJSONSchema(scenarioSchema, { io: 'input' });
  await expect(`${JSON.stringify(schema, null, 2)}\n`).toMatchFileSnapshot('../../public/scenario.schema.json');
});
