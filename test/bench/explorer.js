// Today's explorer beside that of the first release, each as its own command.
import { execFileSync, spawnSync } from 'node:child_process';
import { mkdirSync, symlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { build } from 'vite';
import { mustAgree, race } from './timing.js';

const RELEASE = 'a558590';

/** Null in a copy of the source that lacks the release's commit. */
async function buildRelease(folder) {
  const archive = spawnSync('git', ['archive', RELEASE], { maxBuffer: 2 ** 26 });
  if (archive.status !== 0) return null;
  mkdirSync(folder);
  execFileSync('tar', ['-x', '-C', folder], { input: archive.stdout });
  symlinkSync(resolve('node_modules'), join(folder, 'node_modules'), 'junction');
  // Its own configuration also builds its page, with a plugin that is no longer installed.
  await build({
    configFile: false,
    root: folder,
    publicDir: false,
    logLevel: 'error',
    ssr: { noExternal: true, external: ['webgpu'] },
    build: { ssr: 'src/cli/kvlab.ts', target: 'node20', outDir: 'dist/cli' },
  });
  return join(folder, 'dist/cli/kvlab.js');
}

export async function measureExplorer(folder, { states: maxStates, rounds }) {
  await build({ logLevel: 'error', build: { ssr: true, outDir: join(folder, 'cli') } });
  const scripts = { now: join(folder, 'cli/kvlab.js'), release: await buildRelease(join(folder, 'release')) };
  const explore = (script, cap) => {
    const args = [script, 'explore', 'hardened', '--lane', 'fixed', '--json', '--max-states', String(cap)];
    return JSON.parse(spawnSync(process.execPath, args).stdout).states;
  };
  const found = [];
  const contenders = Object.entries(scripts).flatMap(([name, script]) =>
    script
      ? [
          [name, () => found.push(explore(script, maxStates))],
          [`${name} start-up`, () => explore(script, 1)],
        ]
      : [],
  );
  const ms = await race(rounds, Object.fromEntries(contenders));
  mustAgree('The explorers’ counts of states', ...found);
  const searchMs = (name) => (scripts[name] ? Math.max(1, ms[name] - ms[`${name} start-up`]) : null);
  return { states: found[0], now: searchMs('now'), release: searchMs('release') };
}
