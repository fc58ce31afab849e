import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect, test } from 'vitest';
import { BUILT } from '../support/command';
import { builtIn } from '../support/scenarios';

const AS_TERMINAL = 'data:text/javascript,process.stderr.isTTY=true';
const ERASE_LINE = '\r\u001b[K';

test('on a terminal, work that goes on gets a line of progress, which is erased and never reaches the output', async () => {
  const child = spawn(process.execPath, ['--import', AS_TERMINAL, BUILT, 'run', '-', '--json', '--backend', 'cpu'], {
    env: { ...process.env, TERM: 'xterm' },
  });
  const written = { stdout: '', stderr: '' };
  for (const name of Object.keys(written)) {
    child[name].on('data', (text) => {
      written[name] += text;
    });
  }
  // The run cannot end until its input does.
  await once(child.stderr, 'data');
  child.stdin.end(JSON.stringify(builtIn('leak')));
  await once(child, 'close');
  expect(written.stderr).toMatch(/Running \(\d+ s\)/);
  expect(written.stderr.endsWith(ERASE_LINE)).toBe(true);
  expect(JSON.parse(written.stdout).lanes).toHaveLength(2);
});
