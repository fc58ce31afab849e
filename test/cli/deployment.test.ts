import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { replayJson } from '../../src/cli/output/replay';
import { replay } from '../../src/tools/replay/replay';
import { readTraffic } from '../../src/tools/replay/traffic';
import { kvlab, saved, scratch } from '../support/command';
import { SECRET, startUp, summaryLine } from '../support/logs';
import { builtIn } from '../support/scenarios';

test('check reports each node, exits 1 on a risk, and saves a scenario that leaks', async () => {
  const files = [saved('p.log', startUp('prefill', 2048)), saved('d.log', startUp('decode', 8192))];
  const { code, stdout } = await kvlab(['check', ...files, '--json', '--save', 'mine.json']);
  expect(code).toBe(1);
  expect(JSON.parse(stdout).nodes[0]).toMatchObject({
    file: files[0],
    engine: 'sglang',
    role: 'prefill',
    poolTokens: 2048,
    contextTokens: 4096,
    version: null,
  });
  const text = (await kvlab(['check', ...files])).stdout;
  expect(text).toMatch(/2,048 tokens +line 2[\s\S]*2,042 to 4,089/);
  expect(stdout + text + readFileSync(join(scratch, 'mine.json'), 'utf8')).not.toContain(SECRET);
  expect((await kvlab(['run', 'mine.json', '--backend', 'cpu'])).stdout).toContain('yours/long: leaked');
});

test('check exits 3 until flags supply what is missing', async () => {
  const files = [saved('a.log', summaryLine(8192, 4096)), saved('b.log', summaryLine(9000, 4096))];
  const roles = ['--role', 'prefill', '--role', 'decode', '--engine-version', '0.5.18'];
  const codes = [];
  for (const flags of [
    [],
    roles,
    [...roles, '--patched', 'at-admission', '--deferred-release', 'on'],
    [...roles, '--role', 'decode'],
  ]) {
    codes.push((await kvlab(['check', ...files, ...flags])).code);
  }
  expect(codes).toEqual([3, 1, 0, 2]);
});

test('check is the capacity gate for a scenario', async () => {
  const roomy = builtIn('leak');
  roomy.deployment.prefillPoolTokens = 192;
  expect([(await kvlab(['check', 'leak'])).code, (await kvlab(['check', saved('roomy.json', roomy)])).code]).toEqual([
    1, 0,
  ]);
});

test('replay counts verdicts, writes the CSV, and keeps names inert', async () => {
  const trace = saved('t.csv', 'time_s,tenant,prompt_tokens,output_tokens\n0,\u001b[2Ja,100,8\n1,b,140,8\n');
  const flags = ['replay', trace, '--context', '192', '--decode-pool', '192', '--page-tokens', '8', '--prefill-pool'];
  const { code, stdout } = await kvlab([...flags, '128', '--json', '--csv', 'out.csv']);
  expect([code, JSON.parse(stdout).lanes]).toMatchObject([
    1,
    [
      { name: 'buggy', requests: 2, verdicts: { exposed: 1 } },
      { name: 'fixed', verdicts: { rejected: 1 } },
    ],
  ]);
  expect(readFileSync(join(scratch, 'out.csv'), 'utf8').split('\n')).toHaveLength(3);
  expect((await kvlab([...flags, '128'])).stdout).toContain('1 request of \\u001b[2Ja');
  expect((await kvlab([...flags, '192'])).code).toBe(0);
  expect((await kvlab([...flags, '128', '--csv', trace])).code).toBe(2);
});

test('a trace long enough for two threads gives the same lanes as on one', async () => {
  const rows = Array.from({ length: 2_500 }, (_, index) => [index, 1 + ((index * 37) % 170), 2]);
  const text = ['time_s,prompt_tokens,output_tokens', ...rows].join('\n');
  const sizes = { contextTokens: 192, prefillPoolTokens: 128, decodePoolTokens: 192, pageTokens: 8 };
  const flags = ['--context', '192', '--prefill-pool', '128', '--decode-pool', '192', '--page-tokens', '8', '--json'];
  const { stdout } = await kvlab(['replay', saved('long.csv', text), ...flags]);
  expect(JSON.parse(stdout)).toEqual(replayJson(await replay(readTraffic(Buffer.from(text)), sizes)));
});
