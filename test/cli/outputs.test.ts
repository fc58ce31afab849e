import { spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { join, resolve } from 'node:path';
import { describe, expect, test } from 'vitest';
import { guardOutputs, writeOutput } from '../../src/cli/outputs';
import { pathOf } from '../released/fixtures';
import { BUILT, kvlab, saved, scratch } from '../support/command';
import { builtIn } from '../support/scenarios';

const at = (name) => join(scratch, name);
const textOf = (name) => fs.readFileSync(resolve(scratch, name), 'utf8');
const released = (name) => textOf(pathOf(`1f470fb/${name}`));
const LOGS = ['prefill', 'decode'].map((role) => resolve(`test/cases/check/${role}.log`));
const RUN = ['run', 'leak', '--backend', 'cpu'];
const REPLAY = ['replay', pathOf('1f470fb/traffic.csv'), '--fleet', pathOf('1f470fb/fleets/two-by-two.json')];

/** Each command with an output, and what the release wrote there. */
const OUTPUTS = [
  [RUN, '--junit', 'outputs/run.xml'],
  [RUN, '--report', 'outputs/run.html'],
  [['check', ...LOGS], '--junit', 'outputs/check.xml'],
  [['check', ...LOGS], '--report', 'outputs/check.html'],
  [['check', ...LOGS], '--save', 'fleets/two-by-two.json'],
  [['explore', 'late-write'], '--save', 'counterexamples/early-release.json'],
  [[...REPLAY, '--column', 'worker=worker'], '--csv', 'outputs/exposures.csv'],
].map(([args, flag, earlier]) => ({ name: `${args[0]} ${flag}`, args: [...args, flag], earlier }));

describe('a file that is there', () => {
  test.each([
    ...OUTPUTS,
    // It stops before it sends anything.
    { name: 'probe --junit', args: ['probe', '--url', 'http://127.0.0.1:0', '--junit'] },
  ])('stops $name before its work, if it is of another kind', async ({ args }) => {
    const mine = saved('mine.json', builtIn('leak'));
    expect(await kvlab([...args, 'mine.json'])).toEqual({
      code: 2,
      stdout: '',
      stderr: expect.stringMatching(`^kvlab: mine.json: is not an? .* would be lost. Give ${args.at(-1)} another name`),
    });
    expect(JSON.parse(textOf(mine))).toEqual(builtIn('leak'));
  });

  const OWN = {
    junit: ['outputs/run.xml', 'outputs/check.xml'],
    report: ['outputs/run.html', 'outputs/check.html'],
    fleet: ['fleets/two-by-two.json', 'fleets/scaled-down.json'],
    counterexample: ['counterexamples/early-release.json'],
    csv: ['outputs/exposures.csv'],
  };
  const FILES = {
    ...Object.fromEntries(Object.values(OWN).flatMap((names) => names.map((name) => [name, released(name)]))),
    log: textOf(LOGS[0]),
    trace: released('traffic.csv'),
    serverInfo: textOf(resolve('test/cases/check/prefill-info.json')),
    scenario: JSON.stringify({ version: 1, title: 'Your deployment', description: 'By hand' }, null, 2),
    page: '<!doctype html>\n<html lang="en"><head><title>Notes</title></head></html>',
    pytest: '<?xml version="1.0" encoding="utf-8"?><testsuites name="pytest tests"><testsuite tests="1"/></testsuites>',
    binary: '\0\0\0',
    empty: '',
  };

  test.each(Object.keys(OWN))('is replaced by a %s only if it is one, or is empty', async (kind) => {
    const replaced = [];
    for (const [name, text] of Object.entries(FILES))
      await guardOutputs([], { [kind]: saved('there', text) }).then(
        () => replaced.push(name),
        (error) => expect(error.message).toContain('would be lost'),
      );
    expect(replaced).toEqual([...OWN[kind], 'empty']);
  });

  test.each(OUTPUTS)('from an earlier $name is replaced', { tags: ['slow'] }, async ({ args, earlier }) => {
    const stale = `${released(earlier)}stale`;
    const path = saved('again', stale);
    const runs = [await kvlab([...args, path]), await kvlab([...args, path])];
    expect(runs.map(({ code }) => code)).not.toContain(2);
    expect(textOf(path)).not.toMatch(/stale$/);
  });
});

describe.skipIf(process.platform === 'win32')('with links, pipes and limits', () => {
  const shell = (script) =>
    spawnSync('bash', ['-c', `run() { "$0" "${BUILT}" ${RUN.join(' ')} "$@"; }; ${script}`, process.execPath], {
      cwd: scratch,
      encoding: 'utf8',
    });

  test('a path that cannot be written is refused with its cause', async () => {
    fs.symlinkSync('loop', at('loop'));
    fs.symlinkSync('both', at('alias'));
    for (const [outputs, cause] of [
      [{ junit: '' }, 'needs the name of a file'],
      [{ junit: scratch }, 'it is a folder'],
      [{ junit: at('new/') }, 'it is a folder'],
      [{ junit: join(saved('plain', ''), 'a.xml') }, 'part of the path is not a folder'],
      [{ junit: at('x'.repeat(300)) }, 'too long'],
      [{ junit: at('loop') }, 'links form a loop'],
      [{ junit: at('both'), report: at('alias') }, 'is also the --junit file'],
    ])
      await expect(guardOutputs([], outputs)).rejects.toThrow(cause);
  });

  test.skipIf(process.getuid?.() === 0)('a read-only file or folder is refused', async () => {
    fs.chmodSync(saved('locked', ''), 0o444);
    fs.mkdirSync(at('closed'), 0o555);
    for (const junit of [at('locked'), at('closed/new/a.xml')])
      await expect(guardOutputs([], { junit })).rejects.toThrow('permission denied');
  });

  test('a link stays a link, even to a file yet to be made, and the file keeps its mode', async () => {
    fs.symlinkSync('deep/er/target', at('link'));
    await writeOutput(at('link'), 'first');
    fs.chmodSync(at('deep/er/target'), 0o600);
    await writeOutput(at('link'), ['sec', 'ond']);
    expect([fs.readlinkSync(at('link')), textOf('link'), fs.statSync(at('link')).mode & 0o777]).toEqual([
      'deep/er/target',
      'second',
      0o600,
    ]);
    await expect(guardOutputs([], { junit: at('link') })).rejects.toThrow('would be lost');
  });

  test('a write that fails part-way leaves the earlier report, and nothing else', () => {
    fs.mkdirSync(at('full'));
    const path = saved('full/run.html', released('outputs/run.html'));
    expect(shell('ulimit -f 1; run --report full/run.html')).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('Cannot write it: it is larger than the system allows'),
    });
    expect([fs.readdirSync(at('full')), textOf(path)]).toEqual([['run.html'], released('outputs/run.html')]);
  });

  test.each([
    ['run --junit /dev/stdout', /Simulated/],
    ['echo before > all; run --junit /dev/stdout >> all; cat all', /^before\n.*Simulated/s],
    ['run --junit >(cat) --report /dev/null', /Simulated/],
    ['mkfifo fifo; cat fifo & run --junit fifo; wait; test -p fifo', /Simulated/],
  ])('%s prints the report', (script, before) => {
    const { status, stdout } = shell(script);
    expect([status, ...stdout.split('<?xml')]).toEqual([
      0,
      expect.stringMatching(before),
      expect.stringMatching(/<\/testsuites>\n$/),
    ]);
  });
});
