import { spawnSync } from 'node:child_process';
import { existsSync, openSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { SaxesParser } from 'saxes';
import { expect, test } from 'vitest';
import { casePath } from '../support/cases';
import { BUILT, kvlab, onCpu, saved, scratch } from '../support/command';
import { builtIn, leakWithSecret } from '../support/scenarios';

function readXml(name) {
  const [parser, tags] = [new SaxesParser(), []];
  parser.on('opentag', (tag) => tags.push(tag));
  parser.write(readFileSync(join(scratch, name), 'utf8')).close();
  return (tagName) => tags.filter((tag) => tag.name === tagName).map((tag) => tag.attributes);
}

test('the lanes are printed side by side', async () => {
  const { code, stdout } = await kvlab(['run', 'leak']);
  expect(stdout).toMatch(/200 leaked.*│ 400 rejected/);
  expect(stdout).toMatch(/sk-demo-Q7f2xLm9" +│ Input is 136 tokens/);
  expect(code).toBe(0);
});

test('--json has the promised shape', async () => {
  const output = JSON.parse((await onCpu('leak', '--json')).stdout);
  expect(output).toMatchObject({
    backend: 'cpu',
    lanes: [{ name: 'buggy', digest: expect.any(String) }, { name: 'fixed' }],
  });
  expect(output.lanes[0].requests[2]).toEqual({
    id: 'long',
    tenant: 'law-firm',
    stuck: null,
    status: 200,
    verdict: 'leaked',
    text: '▸Payments runbook. Production key: sk-demo-Q7f2xLm9',
    error: null,
    cutShort: false,
    promptTokens: 136,
    prefillWorker: 0,
    decodeWorker: 0,
    cachedTokens: 0,
    hostCachedTokens: 0,
    firstTokenMs: 20,
    pagesReserved: 17,
    pagesTransferred: 1,
    exposedTenants: ['clinic', 'payments'],
    revealedTenants: [],
    alarms: [],
    expected: 'leaked',
    finding: false,
  });
});

test('a JUnit case has one name whatever its outcome, and says that an expected leak was reproduced', async () => {
  await onCpu('leak', '--junit', 'reports/leak.xml');
  const tags = readXml('reports/leak.xml');
  for (const lane of ['buggy', 'fixed'])
    expect(tags('testcase')).toContainEqual({ classname: `Over-length prompt.${lane}`, name: 'long' });
  expect(tags('failure')).toEqual([]);
  expect(readFileSync(join(scratch, 'reports/leak.xml'), 'utf8')).toContain('leak reproduced, as expected');
});

test.each([
  ['an unmet expect', { long: 'rejected' }, 'expected rejected, got leaked'],
  ['a leak that no expect names', {}, 'leaked'],
])('%s is a finding', async (_name, expectation, message) => {
  const scenario = builtIn('leak');
  scenario.lanes[0].expect = expectation;
  expect((await onCpu(saved('finding.json', scenario), '--junit', 'finding.xml')).code).toBe(1);
  expect(readXml('finding.xml')('failure')).toEqual([{ message: expect.stringContaining(message) }]);
  expect(readFileSync(join(scratch, 'finding.xml'), 'utf8')).toMatch(/<failure[^>]*>[^<]*HTTP 200, leaked/);
});

test('prompt text stays text in the terminal, JSON and XML', async () => {
  const scenario = leakWithSecret('\u001b[2J\u009b\u202e<a b="]]>&\u0000');
  scenario.title = scenario.requests[1].tenant = '\u001b]0;x\u0007</testsuite>';
  const path = saved('hostile.json', scenario);
  for (const flags of [['--junit', 'hostile.xml'], ['--json']]) {
    const { stdout } = await onCpu(path, ...flags);
    expect(stdout).toContain('\\u001b[2J');
    expect(stdout.replaceAll('\n', '')).not.toMatch(/[\p{Cc}\u202e]/u);
  }
  expect(readXml('hostile.xml')('a')).toEqual([]);
  expect(readFileSync(join(scratch, 'hostile.xml'), 'utf8')).not.toContain('\u202e');
});

test.each([
  [['run', 'laek'], 'Did you mean "leak"?'],
  [['run', 'missing.json'], 'no such file'],
  [['run', '.'], 'it is a folder'],
  [['run', saved('bad.json', { ...builtIn('leak'), lane: 1 })], 'lane: is not a known field'],
  [['run', saved('own.json', builtIn('leak')), '--junit', 'own.json'], 'would be lost'],
  [['run', saved('big.json', ' '.repeat(17 * 2 ** 20))], 'over the limit of 16 MiB'],
  [['run', 'leak', '--backend', 'cuda'], 'Allowed choices'],
  [['scenarios', 'nothing'], 'not a built-in scenario'],
  [['open', '--port', 'http'], 'Use a number'],
])('bad input %# exits 2 with its cause and no stack trace', async (args, message) => {
  const { code, stderr } = await kvlab(args);
  expect([code, stderr]).toEqual([2, expect.stringContaining(message)]);
  expect(stderr).not.toMatch(/^\s+at /m);
});

test.skipIf(!existsSync('/dev/full'))('a failed write is not taken for a finding', () => {
  const stdio = ['ignore', openSync('/dev/full', 'w'), 'pipe'];
  const { status, stderr } = spawnSync(process.execPath, [BUILT, 'scenarios'], { stdio, encoding: 'utf8' });
  expect([status, stderr]).toEqual([2, expect.stringContaining('the disk is full')]);
});

test('an output never replaces the file behind standard input', () => {
  const path = saved('piped.json', builtIn('leak'));
  const { status } = spawnSync(process.execPath, [BUILT, 'run', '-', '--junit', path], { stdio: [openSync(path)] });
  expect([status, JSON.parse(readFileSync(path, 'utf8'))]).toEqual([2, builtIn('leak')]);
});

test('a printed built-in runs as a file', async () => {
  expect((await kvlab(['scenarios'])).stdout).toMatch(/^cold-pool +The same prompt/m);
  const path = saved('mine.json', (await kvlab(['scenarios', 'leak'])).stdout);
  expect(await onCpu(path, '--json')).toEqual(await onCpu('leak', '--json'));
});

test('a reply that the pool cut short says so', async () => {
  expect((await onCpu(casePath('short-reply'))).stdout).toContain(
    'Decode’s pool cut the reply short, at 35 of 39 tokens.',
  );
  const { stdout } = await onCpu(casePath('short-reply'), '--json', '--junit', 'cut.xml', '--report', 'cut.html');
  expect(JSON.parse(stdout).lanes[0].requests[0].cutShort).toBe(true);
  for (const file of ['cut.xml', 'cut.html'])
    expect(readFileSync(join(scratch, file), 'utf8')).toContain('Decode’s pool cut');
});
