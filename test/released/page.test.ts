import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { button, eventually, laneOf, shows, usePage } from '../support/page';
import { pathOf, released } from './fixtures';
import { landmarksOf } from './observe.js';

const open = usePage();
const WORKSHOP = '#v=1&view=workshop';

/** The stage has page tables wherever it has lanes, and adds words to a few landmarks. None may be lost. */
function asDrawnNow(shows) {
  const within = (selector) => shows[selector]?.map((words) => expect.stringContaining(words));
  const [tally, ticked] = ['.lane .tally', 'label:has(input[type=checkbox]:checked)'];
  return { ...shows, [tally]: within(tally) ?? (shows['.clock'] && expect.anything()), [ticked]: within(ticked) };
}

test.each(released('links.json'))('link %# opens the picture that it did', async ({ fragment, shows }) => {
  const page = await open(fragment);
  await eventually(() => landmarksOf(page)).toEqual(asDrawnNow(shows));
});

test('an exported trace keeps every released field', async () => {
  const page = await open('#v=1&view=sandbox&scenario=late-write');
  await shows(laneOf(page, 0), 'Leaked');
  const [file] = await Promise.all([page.waitForEvent('download'), button(page, 'Export trace').click()]);
  expect(JSON.parse(readFileSync(await file.path(), 'utf8'))).toMatchObject(released('late-write.trace.json'));
});

test.each([
  ['imported', (page) => page.locator('input[type=file]').first().setInputFiles(pathOf('progress.json'))],
  [
    'found in the browser',
    async (page) => {
      await page.evaluate(
        (progress) => localStorage.setItem('kv-leak-lab.workshop', JSON.stringify(progress)),
        released('progress.json'),
      );
      await page.reload();
    },
  ],
])('progress that is %s keeps its answers, hints and completion code', async (_how, bring) => {
  const page = await open(WORKSHOP);
  await bring(page);
  await shows(page.locator('.hand-in code'), 'KV-21-E8E70B');
  await button(page, '1. Make it leak').click();
  await eventually(() => page.getByLabel('Length of your prompt').first().inputValue()).toBe('115');
  await shows(laneOf(page, 0).locator('.reply-text'), 'FLAG-nBh76q');
  await shows(page.locator('main'), 'Hint (2 left)');
});

test('a challenge file loads, and a class gets the answers that it did', async () => {
  const page = await open(WORKSHOP);
  await page.getByLabel('Class code', { exact: true }).fill('maple 7');
  await page.locator('input[type=file]').last().setInputFiles(pathOf('challenges.json'));
  await eventually(() => page.evaluate(() => localStorage.getItem('kv-leak-lab.workshop'))).toContain('"challenges"');
  await button(page, 'For trainers').click();
  await button(page, 'Answer key').click();
  for (const answer of [
    'in tokens98',
    'Payments vault. Flag: FLAG-nBh76q',
    'in tokens130',
    'The marker is MARK-gy5xh4',
    'DefenceDeferred release (deferredRelease)',
    '(canary: raise), Deferred release (deferredRelease)',
    'req-e5, req-b3',
    'airline, clinic, museum',
  ]) {
    await shows(page.locator('.sheet'), answer);
  }
});
