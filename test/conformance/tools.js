// Runs beside SGLang, in its network namespace: tries `check` on its own files, and `probe` through each router.
import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';

const { urls, logs, seed, release } = JSON.parse(await text(process.stdin));
const ROLES = ['prefill', 'decode'];

function kvlab(...args) {
  const { stdout, stderr } = spawnSync(process.execPath, ['dist/cli/kvlab.js', ...args, '--json'], {
    encoding: 'utf8',
    // With no --api-key, SGLang takes any.
    env: { ...process.env, KVLAB_KEY_A: 'tenant-a', KVLAB_KEY_B: 'tenant-b' },
  });
  return stdout ? JSON.parse(stdout) : { result: stderr };
}

/** Every release gets a warning of their small pool. What tells them apart is the leak. */
function check(...args) {
  const { findings, result } = kvlab('check', ...args);
  const band = findings?.find(({ id, level }) => id === 'length-leak' && level === 'risk')?.promptTokens;
  return { result: band ? `leaks from ${band.from} to ${band.to}` : findings ? 'no leak' : result };
}

const infos = ROLES.map((role) => join(logs, `${role}.server_info.json`));
for (const [index, role] of ROLES.entries())
  writeFileSync(infos[index], await (await fetch(`${urls[role]}/server_info`)).text());
const logFiles = ROLES.map((role) => join(logs, `${role}.log`));
/** Each has its own seed, so that one cannot find the other's marker. */
const probe = (router, ...flags) =>
  kvlab('probe', '--url', urls[router], '--seed', String(2 * seed + Number(router === 'smg')), ...flags);

console.log(
  JSON.stringify({
    // A log does not give the version.
    'check, on the logs': check(...logFiles, '--engine-version', release),
    'check, on /server_info': check(...infos),
    'probe, behind smg': probe('smg', '--sizes', ...infos),
    'probe, behind sglang-router': probe('sglang-router', '--checks', 'over-length', '--sizes', ...logFiles),
  }),
);
