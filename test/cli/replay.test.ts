import { spawnSync } from 'node:child_process';
import { openSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { replayJson } from '../../src/cli/output/replay';
import { conclude } from '../../src/tools/replay/conclusion';
import { pairOf } from '../../src/tools/replay/fleet';
import { replay } from '../../src/tools/replay/replay';
import { BUILT, kvlab, saved, scratch } from '../support/command';
import { mixedFleet, readTrace } from '../support/traces';

test('replay counts verdicts, writes the CSV, and keeps names inert', async () => {
  const trace = saved('t.csv', 'time_s,tenant,prompt_tokens,output_tokens\n0,\u001b[2Ja,100,8\n1,b,140,8\n');
  const flags = ['replay', trace, '--context', '192', '--decode-pool', '192', '--page-tokens', '8', '--prefill-pool'];
  const { code, stdout, stderr } = await kvlab([...flags, '128', '--json', '--csv', 'out.csv']);
  expect([code, JSON.parse(stdout).lanes]).toMatchObject([
    1,
    [
      { name: 'buggy', requests: 2, verdicts: { exposed: 1 } },
      { name: 'fixed', verdicts: { rejected: 1 } },
    ],
  ]);
  expect(stderr).toContain('time from time_s (seconds, by its name), prompt from prompt_tokens');
  expect(readFileSync(join(scratch, 'out.csv'), 'utf8').split('\n')).toHaveLength(3);
  expect((await kvlab([...flags, '128'])).stdout).toContain('1 request of \\u001b[2Ja');
  expect((await kvlab([...flags, '192'])).code).toBe(0);
});

test('a trace long enough for two threads gives the same lanes as on one', { tags: ['slow'] }, async () => {
  const rows = Array.from({ length: 2_500 }, (_, index) => [index, 1 + ((index * 37) % 170), 2]);
  const text = ['time_s,prompt_tokens,output_tokens', ...rows].join('\n');
  const sizes = { contextTokens: 192, prefillPoolTokens: 128, decodePoolTokens: 192, pageTokens: 8 };
  const flags = ['--context', '192', '--prefill-pool', '128', '--decode-pool', '192', '--page-tokens', '8', '--json'];
  const { stdout } = await kvlab(['replay', saved('long.csv', text), ...flags]);
  const here = await replay(await readTrace(text), pairOf(sizes));
  expect(JSON.parse(stdout)).toEqual(replayJson(here, conclude(here)));
});

test('several files and chosen columns on a fleet exit 3 until a worker column routes them', async () => {
  const files = [
    saved('mon.csv', 'new,old,out,pod\n1000,2000,8,small'),
    saved('tue.csv', 'new,old,out,pod\n9,0,8,large'),
  ];
  const columns = ['--column', 'prompt=new+old', '--column', 'output=out'];
  const flags = ['replay', ...files, '--fleet', saved('fleet.json', mixedFleet()), '--rate', '0.5', ...columns];
  const [unrouted, routed] = await Promise.all([
    kvlab(flags),
    kvlab([...flags, '--column', 'worker=pod', '--csv', 'garbled.csv', '--garbled']),
  ]);
  expect([unrouted.code, routed.code]).toEqual([3, 1]);
  expect(unrouted.stdout).toMatch(/^Cannot tell.*\n1 prompt \(mon.csv:2\) over the limit/);
  expect(readFileSync(join(scratch, 'garbled.csv'), 'utf8')).toContain(`,garbled,${files[0]},`);
});

test('--csv never replaces a trace', async () => {
  const text = 'time_s,prompt_tokens,output_tokens\n0,1,1\n';
  const [first, second] = [saved('a.csv', text), saved('b.txt', text)];
  const flags = ['replay', '--context', '192', '--prefill-pool', '128', '--decode-pool', '192', '--csv', first];
  const piped = spawnSync(process.execPath, [BUILT, ...flags, '-'], {
    stdio: [openSync(first, 'r')],
    encoding: 'utf8',
  });
  expect([piped.status, piped.stderr]).toEqual([2, expect.stringContaining('is the input file')]);
  // As from `--csv *`, where the shell gives the flag the first trace.
  expect(await kvlab([...flags, second])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('would be lost'),
  });
  expect(readFileSync(first, 'utf8')).toBe(text);
});
