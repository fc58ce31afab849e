import { execSync } from 'node:child_process';
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import manifest from '../../package.json';
import { kvlab, saved, scratch, servePage } from '../support/command';

const script = join(scratch, 'node_modules/kv-leak-lab', manifest.bin.kvlab);

beforeAll(() => {
  // Packs a copy without its scripts, as a rebuild would pull dist/ from under the other tests.
  cpSync('dist', join(scratch, 'source/dist'), { recursive: true });
  saved('source/package.json', { ...manifest, scripts: {} });
  saved('package.json', {});
  execSync('npm pack ./source --silent', { cwd: scratch });
  execSync(`npm install ./kv-leak-lab-${manifest.version}.tgz --offline --no-audit --silent`, { cwd: scratch });
});

test('installed alone, it runs the leak on the cpu and says why', async () => {
  const { code, stdout } = await kvlab(['run', 'leak'], { script });
  expect(stdout).toMatch(/Simulated on cpu \(.*needs Dawn[\s\S]*leak reproduced, as expected/);
  expect(code).toBe(0);
});

test('--backend webgpu never falls back', async () => {
  const result = await kvlab(['run', 'leak', '--backend', 'webgpu'], { script });
  expect(result).toEqual({ code: 2, stdout: '', stderr: expect.stringContaining('install the "webgpu" package') });
});

test('kvlab open serves the page, its script and the schema', async () => {
  const { url, stop } = await servePage(script);
  try {
    const html = await (await fetch(url)).text();
    for (const path of [html.match(/src="([^"]+\.js)"/)[1], 'scenario.schema.json']) {
      expect((await fetch(new URL(path, url))).status).toBe(200);
    }
  } finally {
    stop();
  }
});
