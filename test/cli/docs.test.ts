import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { dirname, join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { kvlab, saved, scratch } from '../support/command';

async function twoFreePorts() {
  for (;;) {
    const [first, second] = [createServer(), createServer()];
    await once(first.listen(0, '127.0.0.1'), 'listening');
    const { port } = first.address();
    const free = await once(second.listen(Math.min(port + 1, 65_535), '127.0.0.1'), 'listening').catch(() => null);
    await Promise.all([first, second].map((server) => new Promise((closed) => server.close(closed))));
    if (free) return port;
  }
}

test('the CI job in the docs runs as written', { tags: ['slow'] }, async () => {
  const port = await twoFreePorts();
  const script = readFileSync('docs/http.md', 'utf8')
    .match(/- run: \|\n([\s\S]*?)\n {6}- uses/)[1]
    .replace(/469([01])/g, (_, lane) => String(port + Number(lane)))
    .replace(/node dist\/cli\/kvlab.js/g, `"${process.execPath}" "${resolve('dist/cli/kvlab.js')}"`);
  const env = { PATH: process.env.PATH };
  const { stdout } = await promisify(execFile)('bash', ['-ec', script], { cwd: scratch, env });
  expect(stdout).toMatch(/Fail\. [\s\S]*Pass\. /);
  expect(readdirSync(join(scratch, 'reports'))).toEqual(['leak.html', 'probe.xml', 'run.xml']);
});

test('the regression demo in the docs goes red and then green', async () => {
  const [, demo] = readFileSync('docs/policies.md', 'utf8').match(/```sh\n([\s\S]*?)\n```/);
  const script = demo.replaceAll('npx --no -- kvlab', `"${process.execPath}" "${resolve('dist/cli/kvlab.js')}"`);
  const { stdout } = await promisify(execFile)('bash', ['-ec', script], {
    cwd: scratch,
    env: { PATH: process.env.PATH },
  });
  expect(stdout).toMatch(/Violation: [\s\S]*shouldAdmit\(.*→ true[\s\S]*Exhausted: /);
  expect(demo.split('\n').length).toBeLessThanOrEqual(10);
});

test('the gate in the docs passes sound manifests, and names the same cases when it fails', async () => {
  const [, flags] = readFileSync('docs/check.md', 'utf8').match(/- run: npx --no -- kvlab check \S+ (.*)/);
  const gate = async (version) => {
    const service = (role) =>
      `  ${role}:\n    image: lmsysorg/sglang:v${version}\n    command: python3 -m sglang.launch_server --model-path /m --context-length 131072 --disaggregation-mode ${role}\n`;
    const manifest = saved('compose.yaml', `services:\n${service('prefill')}${service('decode')}`);
    const { code } = await kvlab(['check', manifest, ...flags.replaceAll('reports/', 'gate/').split(' ')]);
    const xml = readFileSync(join(scratch, 'gate/check.xml'), 'utf8');
    return { code, failed: xml.includes('<failure'), cases: xml.match(/<testcase [^>]*/g) };
  };
  const sound = await gate('0.5.22');
  expect(sound).toMatchObject({ code: 0, failed: false, cases: { length: 10 } });
  expect(await gate('0.5.18')).toEqual({ code: 1, failed: true, cases: sound.cases });
});

test('every link in the docs leads to a file, and to a heading if it names one', () => {
  const slugs = (path) =>
    [...readFileSync(path, 'utf8').matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
  const pages = [
    'README.md',
    ...readdirSync('docs')
      .filter((name) => name.endsWith('.md'))
      .map((name) => `docs/${name}`),
  ];
  const broken = pages.flatMap((page) =>
    [...readFileSync(page, 'utf8').matchAll(/\]\((?!http)([^)#]*)#?([^)]*)\)/g)].flatMap(([link, file, heading]) => {
      const path = file ? join(dirname(page), file) : page;
      return existsSync(path) && (!heading || slugs(path).includes(heading)) ? [] : [`${page}: ${link}`];
    }),
  );
  expect(broken).toEqual([]);
});
