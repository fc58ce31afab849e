// Small files in the shapes that operators publish, each with its right answer.
import { readdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { kvlab, scratch } from '../support/command';

const FOLDER = resolve('test/cases/check/operators');
const FILES = new Set(readdirSync(FOLDER));
const check = (...args) => kvlab(args.map((word) => (FILES.has(word) ? join(FOLDER, word) : word)));

test.each(JSON.parse(readFileSync(join(FOLDER, 'cases.json'), 'utf8')))(
  '$kind',
  { tags: ['slow'] },
  async ({ args, exits, nodes }) => {
    const { code, stdout } = await check(...args, '--json');
    expect(exits).toContain(code);
    const found = JSON.parse(stdout).nodes.map((node) => `${node.role}/${node.poolTokens}/${node.contextTokens}`);
    if (nodes) expect(found.join()).toBe(nodes);
  },
);

test('--accept turns a doubt green, and every output records it', { tags: ['slow'] }, async () => {
  const gate = (...more) => check('check', 'envfrom.yaml', '--pool', '262144', ...more);
  const doubted = await gate();
  expect([doubted.code, doubted.stdout]).toEqual([3, expect.stringContaining('[unread-variables]')]);
  const accept = ['--accept', 'unread-variables'];
  const { code, stdout } = await gate(...accept, '--junit', 'a.xml', '--report', 'a.html', '--save', 'a.json');
  const [xml, html, saved] = ['a.xml', 'a.html', 'a.json'].map((name) => readFileSync(join(scratch, name), 'utf8'));
  expect(code).toBe(0);
  for (const output of [stdout, xml, html, saved]) expect(output).toMatch(/Accepted[^.]*unread-variables/);
  expect(xml).not.toContain('<error');
  expect(JSON.parse((await gate(...accept, '--json')).stdout).findings[0]).toMatchObject({
    level: 'unknown',
    accepted: true,
  });
  expect(await gate('--accept', 'unread-variable')).toMatchObject({ code: 2 });
});
