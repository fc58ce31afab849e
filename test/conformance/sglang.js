// Installs and runs real SGLang, through the scripts in sglang/.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';

export const RELEASES = { buggy: '0.5.18', fixed: '0.5.21', newest: '1.0.1' };
/** These exist only inside each run's own network namespace. */
export const URLS = {
  'sglang-router': 'http://127.0.0.1:30000',
  smg: 'http://127.0.0.1:30010',
  prefill: 'http://127.0.0.1:30001',
  decode: 'http://127.0.0.1:30002',
};
const SCRIPTS = 'test/conformance/sglang';

async function script(name, args, { env, input } = {}) {
  const child = spawn('bash', [join(SCRIPTS, name), ...args], {
    env: { ...process.env, ...env },
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  child.stdin.end(input);
  const [output, [code]] = await Promise.all([text(child.stdout), once(child, 'exit')]);
  if (code !== 0) throw new Error(`${name} failed, with exit code ${code}.`);
  return output;
}

export async function install(work) {
  if (process.platform !== 'linux' || process.getuid() !== 0)
    throw new Error('This needs Linux and root, to give SGLang a network with nothing but loopback.');
  const done = join(work, `installed-${Object.values(RELEASES).join('-')}`);
  if (existsSync(done)) return;
  console.error(`Installing SGLang into ${work}: about 3 GB…`);
  await script('install.sh', [work, ...Object.values(RELEASES)]);
  writeFileSync(done, '');
}

/** Starts a deployment, runs one of our programs beside it with `input`, and gives what that prints. */
export async function beside({ work, release, deployment, flags = [], env = {} }, program, input) {
  const settings = {
    PAGE: deployment.pageTokens,
    CONTEXT: deployment.contextTokens,
    PREFILL_POOL: deployment.prefillPoolTokens,
    DECODE_POOL: deployment.decodePoolTokens,
    FLAGS: flags.join(' '),
    SECOND_PREFILL: deployment.prefillWorkers?.length === 2 ? '1' : '',
  };
  const args = [work, release, process.execPath, `test/conformance/${program}`];
  return JSON.parse(await script('with.sh', args, { env: { ...settings, ...env }, input: JSON.stringify(input) }));
}
