import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';

export const BUILT = resolve('dist/cli/kvlab.js');

export let scratch = '';

/** Returns what removes it. */
export function newScratch() {
  const folder = mkdtempSync(join(tmpdir(), 'kvlab-'));
  scratch = folder;
  return () => rmSync(folder, { recursive: true, force: true });
}

export function saved(name, contents) {
  writeFileSync(join(scratch, name), typeof contents === 'string' ? contents : JSON.stringify(contents));
  return join(scratch, name);
}

export function kvlab(args, { env = {}, script = BUILT } = {}) {
  const options = { env: { ...process.env, NO_COLOR: '1', COLUMNS: '120', ...env }, cwd: scratch, maxBuffer: 2 ** 26 };
  return new Promise((done) => {
    execFile(process.execPath, [script, ...args], options, (error, stdout, stderr) =>
      done({ code: error?.code ?? 0, stdout, stderr }),
    );
  });
}

export const onCpu = (...args) => kvlab(['run', ...args, '--backend', 'cpu']);

/** Starts `kvlab serve` on free loopback ports. */
export async function serveLanes(scenario, ...flags) {
  const child = spawn(process.execPath, [BUILT, 'serve', scenario, '--port', '0', ...flags], {
    env: { ...process.env, NO_COLOR: '1' },
  });
  const server = { output: '', stop: () => child.kill() };
  for (const stream of [child.stdout, child.stderr])
    stream.on('data', (text) => {
      server.output += text;
    });
  await Promise.race([once(child.stdout, 'data'), once(child, 'exit')]);
  const lanes = [...server.output.matchAll(/^ {2}(\S+) +(http:\S+)/gm)];
  if (lanes.length === 0) throw new Error(server.output);
  return Object.assign(server, { urls: Object.fromEntries(lanes.map(([, name, url]) => [name, url])) });
}

/** Starts `kvlab open` on a free loopback port. */
export async function servePage(script = BUILT) {
  const child = spawn(process.execPath, [script, 'open', '--port', '0', '--no-browser']);
  const [line] = await Promise.race([once(child.stdout, 'data'), once(child.stderr, 'data')]);
  if (!String(line).includes('http:')) throw new Error(String(line));
  return { url: String(line).match(/http:\S+/)[0], stop: () => child.kill() };
}
