import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { kvlab, saved, scratch } from '../support/command';
import { SECRET, startUp, summaryLine } from '../support/logs';
import { builtIn } from '../support/scenarios';

test('check reports each node, exits 1 on a risk, and saves a scenario that leaks', async () => {
  const files = [saved('p.log', startUp('prefill', 2048)), saved('d.log', startUp('decode', 8192))];
  const { code, stdout } = await kvlab(['check', ...files, '--json', '--save', 'mine.json']);
  expect(code).toBe(1);
  expect(JSON.parse(stdout).nodes[0]).toMatchObject({
    files: [files[0]],
    engine: 'sglang',
    role: 'prefill',
    poolTokens: 2048,
    contextTokens: 4096,
    version: null,
  });
  const text = (await kvlab(['check', ...files])).stdout;
  expect(text).toMatch(/^At risk.*2,042 to 4,089.*2,048 tokens +line 2/s);
  expect(stdout + text + readFileSync(join(scratch, 'mine.json'), 'utf8')).not.toContain(SECRET);
  expect((await kvlab(['run', 'mine.json', '--backend', 'cpu'])).stdout).toContain('yours/long: leaked');
});

test('check exits 3 until flags supply what is missing', async () => {
  const files = [saved('a.log', summaryLine(8192, 4096)), saved('b.log', summaryLine(9000, 4096))];
  const roles = ['--role', 'prefill', '--role', 'decode', '--transfer-backend', 'mooncake'];
  const versions = (...each) => each.flatMap((version) => ['--engine-version', version]);
  const runs = [
    [],
    [...roles, ...versions('0.5.18', '0.5.22')],
    [...roles, ...versions('0.5.22', 'none')],
    [...roles, ...versions('0.5.22')],
    [...roles, ...versions('0.5.22'), '--deferred-release', 'on'],
    [...roles, ...versions('0.5.22'), '--deferred-release', 'off'],
    [...roles, '--role', 'decode'],
  ].map((flags) => kvlab(['check', ...files, ...flags]));
  expect((await Promise.all(runs)).map(({ code }) => code)).toEqual([3, 1, 3, 3, 0, 1, 2]);
});

test('check --save never replaces a log, as when the shell gives it the first of *.log', async () => {
  const [first, second] = [saved('first.log', startUp('prefill', 2048)), saved('second.log', startUp('decode', 8192))];
  expect(await kvlab(['check', '--save', first, second])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('would be lost'),
  });
  expect(readFileSync(first, 'utf8')).toBe(startUp('prefill', 2048));
});

test('check is the capacity gate for a scenario', async () => {
  const roomy = builtIn('leak');
  roomy.deployment.prefillPoolTokens = 192;
  expect([
    (await kvlab(['check', 'one-small-node'])).code,
    (await kvlab(['check', saved('roomy.json', roomy)])).code,
  ]).toEqual([1, 0]);
});
