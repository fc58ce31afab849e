import { readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { pack } from '../../src/scenario/link';
import { kvlab } from '../support/command';
import { ANSWERS } from '../support/exercises';
import { layoutFaults } from '../support/layout.js';
import {
  accessibilityViolations,
  button,
  download,
  eventually,
  field,
  follow,
  laneOf,
  sharedLink,
  shows,
  usePage,
} from '../support/page';
import { policyOf } from '../support/policies';
import { runCode } from '../support/workshop';

const FIX_IT = '#v=1&view=fix';
const LAPTOP = { viewport: { width: 1366, height: 650 } };
const codeOf = (page) => field(page, 'Your code').inputValue();

describe('from the one file, offline', () => {
  const open = usePage({ oneFile: true });

  test.each(Object.entries(ANSWERS))(
    '%s fails wrong answers, and passes right ones',
    { tags: ['slow'] },
    async (id, { right, wrong }) => {
      const page = await open(`${FIX_IT}&challenge=${id}`, LAPTOP);
      for (const [code, reason] of wrong.slice(0, 4)) {
        await runCode(page, code, reason);
        await laneOf(page, 0).waitFor();
        await eventually(() => layoutFaults(page)).toEqual([]);
      }
      expect(await page.locator('.debrief').count()).toBe(0);
      for (const code of right) {
        await runCode(page, code, 'What the search assumed');
        expect(await page.locator('.debrief b').textContent()).toBe('✓ Solved');
      }
      expect(await page.locator('.debrief a').first().getAttribute('href')).toMatch(
        /^https:\/\/github.com\/.*\/(pull|issues)\/\d+$/,
      );
    },
  );
});

describe('on the site', () => {
  const open = usePage();

  test('the editor and QuickJS are fetched only when they are needed', { tags: ['slow'] }, async () => {
    const page = await open('#v=1&view=sandbox');
    const fetched = [];
    page.context().on('request', (request) =>
      fetched.push(
        ...(request
          .url()
          .match(/\/(editor|script)-.*\.js/)
          ?.slice(1) ?? []),
      ),
    );
    await page.reload();
    await shows(laneOf(page, 0), 'Leaked');
    expect(fetched).toEqual([]);
    await page.getByRole('button', { name: 'Policy none' }).click();
    await field(page, 'Policy of buggy').fill('function shouldAdmit() {\n  oops();\n}');
    await shows(page.locator('.problem'), 'line 2: shouldAdmit threw');
    await field(page, 'Policy of buggy').fill(policyOf('at-admission'));
    await shows(laneOf(page, 0), 'Rejected');
    expect([fetched, await laneOf(page, 0).locator('.ruler').count()]).toEqual([['editor', 'script'], 0]);
  });

  test('a healthy request that a policy turns away is shown as harm when it is inspected', async () => {
    const page = await open('#v=1&view=sandbox');
    await page.getByRole('button', { name: 'Policy none' }).click();
    await field(page, 'Policy of buggy').fill('const shouldAdmit = () => false;');
    await shows(laneOf(page, 0), 'turned away');
    await laneOf(page, 0).getByTitle('Inspect this request').click();
    await page.getByRole('combobox', { name: 'Request' }).selectOption('0');
    await shows(page.locator('.request-lanes h3 .bad'), 'the policy turned it away');
  });

  test('a failure plays with its call marked, and hints come one at a time', async () => {
    const page = await open(`${FIX_IT}&challenge=fix-late-write`, LAPTOP);
    await page.locator('.editor .keyword').first().waitFor();
    await button(page, 'Run').click();
    await shows(page.locator('.decided'), 'shouldRelease({ event: "aborted", transferComplete: false }) →\u00a0true');
    await shows(laneOf(page, 0).locator('.verdict'), 'payments');
    await button(page, 'Go to that moment').click();
    await shows(laneOf(page, 0).locator('.narration'), 'Decode gets “cancel”, frees 3 pages');
    await button(page, 'Hint (3 left)').click();
    expect([await page.locator('.hint').count(), await accessibilityViolations(page)]).toEqual([1, []]);
  });

  test('an endless loop is stopped at its line, and the page goes on', { tags: ['slow'] }, async () => {
    const page = await open(FIX_IT);
    await runCode(page, 'function shouldAdmit() {\n  while (true) {}\n}', 'line 2: shouldAdmit ran for too long');
    expect(await page.locator('.error-line').textContent()).toContain('while');
    await runCode(page, ANSWERS['fix-admission'].right[0], '✓ Solved');
    expect((await kvlab(['explore', 'leak', '--policy', await download(page, 'Save as a file')])).code).toBe(0);
  });

  test('work survives a reload and goes in a link, which replaces saved work only when asked to', {
    tags: ['slow'],
  }, async () => {
    const page = await open(FIX_IT);
    await field(page, 'Your code').fill('// mine <b>');
    await page.reload();
    await eventually(() => codeOf(page)).toBe('// mine <b>');
    const other = await open(new URL(await sharedLink(page)).hash);
    await eventually(() => codeOf(other)).toBe('// mine <b>');
    await page.keyboard.press('Escape');

    const theirs = `${FIX_IT}&challenge=fix-admission&policy=${pack(ANSWERS['fix-admission'].right[0])}`;
    await follow(page, theirs);
    await shows(page.getByRole('alert'), 'came in a link');
    await runCode(page, ANSWERS['fix-admission'].right[1], 'What the search assumed');
    await button(page, 'Go back to mine').click();
    await eventually(() => codeOf(page)).toBe('// mine <b>');
    expect(await page.locator('.debrief').count()).toBe(0);
    await follow(page, theirs);
    await button(page, 'Replace mine with this').click();
    await eventually(() => page.url()).not.toContain('policy=');
    await page.reload();
    await eventually(() => codeOf(page)).toBe(ANSWERS['fix-admission'].right[0]);
  });
});

test('the site and the one file give the licences of the worker’s libraries too', () => {
  for (const path of ['dist/web/third-party-licences.md', 'dist/kv-leak-lab.html'])
    expect(readFileSync(path, 'utf8')).toContain('## quickjs-emscripten-core');
});

test('the one file is under 1,100 kB gzipped, and has no character that a parser would change', () => {
  const file = readFileSync('dist/kv-leak-lab.html');
  expect([gzipSync(file).length < 1_100_000, file.includes(0)]).toEqual([true, false]);
});
