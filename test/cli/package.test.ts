import { execSync, spawnSync } from 'node:child_process';
import { cpSync, readFileSync, symlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import manifest from '../../package.json';
import { kvlab, saved, scratch, servePage } from '../support/command';

const script = join(scratch, 'node_modules/kv-leak-lab', manifest.bin.kvlab);

beforeAll(() => {
  // Packs a copy without its scripts, as a rebuild would pull dist/ from under the other tests.
  cpSync('dist', join(scratch, 'source/dist'), { recursive: true });
  saved('source/package.json', { ...manifest, scripts: {} });
  saved('package.json', { type: 'module' });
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

const node = (...args) =>
  spawnSync(process.execPath, args, { cwd: scratch, encoding: 'utf8', env: { NO_COLOR: '1' }, timeout: 60_000 });

test('the examples in the docs compile and pass, and a wrong option does not compile', () => {
  symlinkSync(resolve('node_modules/vitest'), join(scratch, 'node_modules/vitest'));
  symlinkSync(resolve('node_modules/@types'), join(scratch, 'node_modules/@types'));
  for (const [, example, name] of readFileSync('docs/api.md', 'utf8').matchAll(/```ts\n(\/\/ (\S+)\n.*?)```/gs))
    saved(name, example);
  saved('wrong.ts', "import { run } from 'kv-leak-lab';\nawait run('leak', { backend: 'cuda' });");
  saved('tsconfig.json', {
    compilerOptions: { strict: true, module: 'nodenext', skipLibCheck: true, types: ['node'] },
    include: ['*.ts'],
  });
  expect(node(resolve('node_modules/typescript/bin/tsc'), '--noEmit').stdout).toMatch(/^wrong\.ts.*"cuda".*\n$/);
  expect(node('node_modules/vitest/vitest.mjs', 'run')).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('7 passed'),
  });
});

test('a program ends by itself once it has closed its lanes, even with a reply under way', () => {
  const program = `
    const api = await import('kv-leak-lab');
    const { lanes, close } = await api.serve('everyday');
    const body = JSON.stringify({ prompt: 'a b a', max_tokens: 8000, ignore_eos: true, stream: true });
    await fetch(lanes[0].url + '/v1/completions', { method: 'POST', body });
    await Promise.all([close(), close()]);
    console.log(Object.keys(api).join(), await fetch(lanes[1].url).catch(() => 'closed'));`;
  expect(node(saved('program.js', program))).toMatchObject({
    status: 0,
    stdout: 'check,explore,probe,run,serve closed\n',
  });
});
