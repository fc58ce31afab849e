// A policy is a stranger's code. These tests give it what a careless or a hostile one would.
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { countFindings } from '../../src/audit/results';
import { symbolicBackend } from '../../src/kv/host/store';
import { RULE_NAMES, TRANSFERS } from '../../src/protocol/config';
import { compilePolicy } from '../../src/run/policy/script';
import { withRandomFaults } from '../support/faults';
import { FIXES } from '../support/policies';
import { builtIn, oneLane, QUICK_BUILT_INS, run, SEED } from '../support/scenarios';

const HEALTHY = { finishedReason: null, pendingRejection: null, promptTokens: 7 };
const admitting = (body) => `// A comment.\nfunction shouldAdmit(request) {\n  ${body}\n}`;

describe.each(Object.entries(FIXES))('%s, written as a policy', (_name, [settings, policy]) => {
  async function expectSameEvents(scenario) {
    const lanes = [
      { name: 'built-in', rejection: 'placeholder', ...settings },
      { name: 'written', rejection: 'placeholder', policy },
    ];
    const [one, other] = (await run({ ...scenario, lanes })).lanes;
    expect(other.digest).toBe(one.digest);
  }

  test('gives the events of the built-in, on the built-in scenarios', async () => {
    for (const name of QUICK_BUILT_INS.filter((each) => each !== 'everyday')) {
      const { deployment, ...scenario } = builtIn(name);
      await expectSameEvents({ ...scenario, deployment: { ...deployment, ...scenario.lanes[0].deployment } });
    }
  });

  test('and on random ones with faults', { tags: ['slow'] }, async () => {
    const kinds = fc.record({
      prefixCache: fc.boolean(),
      transfer: fc.constantFrom(...TRANSFERS),
      rules: fc.constantFrom(...RULE_NAMES),
      reservedDecodeTokens: fc.constant(0),
    });
    const property = fc.asyncProperty(withRandomFaults(), kinds, (scenario, kind) =>
      expectSameEvents({ ...scenario, deployment: { ...scenario.deployment, ...kind } }),
    );
    await fc.assert(property, { seed: SEED, numRuns: 40 });
  });
});

test.each([
  'function shouldAdmit(request) { return request.promptTokens > 1; }',
  'const shouldAdmit = ({ promptTokens }) => promptTokens > 1;',
  '\uFEFFlet shouldAdmit = function (request) {\r\n  return request.promptTokens > 1\r\n} // the end',
  'export function shouldAdmit(request) { return request.promptTokens > 1; } // the end',
  'const least = 2;\nexport default { shouldAdmit: (request) => request.promptTokens >= least };',
  'const mine = (request) => request.promptTokens > 1; export { mine as shouldAdmit };',
  'module.exports = { shouldAdmit(request) { return request.promptTokens > 1; } };',
  'exports.shouldAdmit = (request) => request.promptTokens > 1;',
])('a decision can be written as %j', async (source) => {
  const policy = await compilePolicy(source);
  expect(Object.keys(policy)).toEqual(['shouldAdmit']);
  expect([1, 2].map((promptTokens) => policy.shouldAdmit({ ...HEALTHY, promptTokens }))).toEqual([false, true]);
});

test.each([
  ['while (true) {}', /^line 3: shouldAdmit ran for too long/],
  ['for (;;) try { while (true) {} } catch {}', /^line 3: shouldAdmit ran for too long/],
  ["return /(a+)+$/.test('a'.repeat(99) + '!');", /^line 3: shouldAdmit ran for too long/],
  ["return 'a'.repeat(1e6).includes('a'.repeat(5e5) + 'b');", /^line [23]: shouldAdmit ran for too long/],
  ['return Array.prototype.includes.call({ length: 2 ** 53 - 1 }, 1);', /^line [23]: shouldAdmit ran for too long/],
  ['const all = []; for (;;) all.push({ a: all.length });', /^line [23]: shouldAdmit used more than 16 MiB/],
  ['try { new ArrayBuffer(1e9); } catch {} return true;', /^line [23]: shouldAdmit used more than 16 MiB/],
  ['return shouldAdmit(request);', /^line 3: shouldAdmit nested too deeply/],
  ["return JSON.parse('['.repeat(1e6));", /^line [23]: shouldAdmit nested too deeply/],
  ["throw new Error('no');", /^line 3: shouldAdmit threw Error: no\.$/],
  ["throw 'no';", /^line 2: shouldAdmit threw "no"\.$/],
  ['return request.a.b;', /^line 3: shouldAdmit threw TypeError/],
  ['return (;', /^line 3: SyntaxError/],
  ['', /^line 2: shouldAdmit must return true or false, and returned nothing for \{/],
  ['return 1;', /must return true or false, and returned 1 /],
  ["return 'true';", /returned "true"/],
  ['return request.pendingRejection;', /returned null/],
  ['return Promise.resolve(true);', /returned a Promise/],
  ['return Math.random() < 2;', /^line 3: .*no Math.random/],
  ['return Date.now() > 0;', /^line 3: .*no clock/],
  ["return fetch('/') && true;", /^line 3: .*only the language itself/],
  ["return !!require('fs');", /only the language itself/],
  ["return !!request.constructor.constructor('return process')();", /'process' is not defined/],
])('%j gets an error with its line', async (body, message) => {
  await expect(compilePolicy(admitting(body))).rejects.toThrow(message);
});

test('a loop of copies, which the meter cannot count, ends too', { tags: ['slow'] }, async () => {
  const source = admitting('const bytes = new Uint8Array(8e6); for (;;) bytes.copyWithin(0, 1);');
  await expect(compilePolicy(source)).rejects.toThrow('ran for too long');
});

test('a policy that is slow in every call is stopped', { tags: ['slow'] }, async () => {
  const policy = await compilePolicy(admitting('for (let count = 0; count < 1e6; count++); return true;'));
  const askOften = () => Array.from({ length: 50 }, (_, promptTokens) => policy.shouldAdmit({ promptTokens }));
  expect(askOften).toThrow('do less in each call');
});

test.each([
  ['const a = 1;', 'It defines none of shouldAdmit'],
  ['function shouldAdmitt() { return true; }', 'line 1: shouldAdmitt is not a decision. Did you mean shouldAdmit?'],
  ['const should_send = () => true;\nconst shouldAdmit = () => true;', 'should_send is not a decision'],
  ['const shouldSend = true;', 'shouldSend must be a function'],
  ["import fs from 'node:fs';\nexport const shouldSend = () => true;", 'node:fs'],
  ['while (true) {}', 'line 1: The policy ran for too long'],
  [
    'function cacheKey({ tokens }) { return [new Set(tokens)]; }',
    'cacheKey must return JSON, such as a list or a string, and returned a Set',
  ],
  ["function cacheKey() { return 'a'.repeat(1e5); }", 'returned over 65,536 characters'],
])('%j is refused', async (source, message) => {
  await expect(compilePolicy(source)).rejects.toThrow(message);
});

test.each([
  'let calls = 0; function cacheKey() { return ++calls; }',
  'function cacheKey() { return globalThis.calls = (globalThis.calls ?? 0) + 1; }',
  'function cacheKey() { return Object.prototype.calls = ({}.calls ?? 0) + 1; }',
  'export function cacheKey() { return cacheKey.calls = (cacheKey.calls ?? 0) + 1; }',
])('no state outlasts a call of %j', async (source) => {
  const { cacheKey } = await compilePolicy(source);
  expect([1, 2, 3].map((token) => cacheKey({ tokens: [token] }))).toEqual([1, 1, 1]);
});

test('an error names its lane, and does not spoil a later run of the same policy', async () => {
  const policy = admitting('return request.promptTokens < 30 || request.nothing();');
  const sending = (padToTokens) => run(oneLane({}, [{ padToTokens }], { policy }), symbolicBackend);
  await expect(sending(40)).rejects.toThrow('lanes[0].policy: line 3: shouldAdmit threw TypeError');
  expect(countFindings(await sending(20))).toBe(0);
});

test.each(['shouldAdmit', 'shouldSend', 'shouldDecode'])(
  'a run in which %s refuses everyone is a finding',
  async (name) => {
    expect(countFindings(await run(oneLane({}, [{}], { policy: `const ${name} = () => false;` })))).toBe(1);
  },
);
