import { expect, test } from 'vitest';
import { accessibilityViolations, button, eventually, laneOf, overflowing, shows, usePage } from '../support/page';

const open = usePage();

/** What each step must show in the buggy lane and in the fixed one. */
const STEPS = [
  ['Leaked: 21 tokens from payments', 'Rejected'],
  ['Page 0, close up', 'Page 0: tokens of clinic'],
  ['5 pages, “transfer complete”', '7731-K'],
  ['Page 6: left over from payments, free', 'Correct'],
  ['Leaks 122–136', 'Clean 400 from 122'],
  ['one token in place of 136', 'Still 136 tokens'],
  ['return request.finishedReason;', 'return request.finishedReason ?? request.pendingRejection;'],
  ['17 reserved · 1 received · 16 never sent', 'nothing sent'],
  ['Page 6: left over from payments, reserved for law-firm', 'freed unread'],
  ['HTTP 200', 'Page 6: left over from payments, free'],
  ['Garbled', 'HTTP 400'],
  ['10,938 reserved · 1 received', 'fewer than 681,274'],
];

test.each([
  [1366, 768, 'light'],
  [390, 844, 'dark'],
])(
  'Next alone walks the story at %ix%i, %s: it all fits, and axe finds nothing',
  async (width, height, colorScheme) => {
    const page = await open('', { viewport: { width, height }, colorScheme });
    for (const [buggy, fixed] of STEPS) {
      await shows(laneOf(page, 0), buggy);
      await shows(laneOf(page, 1), fixed);
      expect([buggy, await overflowing(page), await accessibilityViolations(page)]).toEqual([buggy, [], []]);
      await button(page, 'Next').click();
    }
    await shows(page.locator('main'), '155 responses (not customers)');
    expect(await accessibilityViolations(page)).toEqual([]);
    await button(page, 'Would this have saved me?').click();
    await shows(page.getByRole('table'), 'Dedicated capacity');
    expect([await overflowing(page), await accessibilityViolations(page)]).toEqual([[], []]);
  },
);

test('a typed secret reaches the other tenant as text, and stays out of the address', async () => {
  const page = await open();
  const secret = '<img src=x> 鍵 🔑 $& كلمة';
  await button(page, 'Use your own secret').click();
  await page.getByLabel('Your secret').fill(secret);
  await shows(laneOf(page, 0).locator('.reply-text'), secret);
  await shows(page.locator('#secret-count'), 'stays in your browser');
  expect(await page.locator('img').count()).toBe(0);

  await page.getByLabel('Your secret').fill('🔑'.repeat(30));
  await shows(page.locator('#secret-count'), 'Shorten it');
  await shows(laneOf(page, 0).locator('.reply-text'), secret);

  await button(page, 'Next').click();
  expect(page.url()).not.toContain('secret=');
  await page.reload();
  await button(page, 'Back').click();
  await shows(laneOf(page, 0).locator('.reply-text'), secret);
});

test('a step plays unless motion is reduced, and the keys pause, step and scrub', async () => {
  const page = await open('#v=1&scene=handles', { reducedMotion: 'no-preference' });
  const frame = async () => Number(await page.getByLabel('Moment in the simulation').inputValue());
  await shows(laneOf(page, 0), '16 never sent');
  await page.keyboard.press('ArrowRight');
  await button(page, 'Pause').waitFor();
  await page.keyboard.press(' ');
  await button(page, 'Play').waitFor();
  const paused = await frame();
  for (const key of ['.', '.', ',']) await page.keyboard.press(key);
  await eventually(frame).toBe(paused + 1);
  await page.keyboard.press('Home');
  await shows(laneOf(page, 0), 'Nothing sent yet');
  await page.keyboard.press('?');
  await shows(page.getByRole('dialog'), 'Jump to where the lanes first differ');
  expect(await accessibilityViolations(page)).toEqual([]);
});

test('a token, a page and a request can each be inspected by keyboard', async () => {
  const page = await open('#v=1&scene=verdict');
  const inspector = page.getByRole('region', { name: 'Inspector' });
  await laneOf(page, 0).locator('.token').first().focus();
  for (const key of ['ArrowRight', 'Enter']) await page.keyboard.press(key);
  await shows(inspector, 'decode page 5, slot 1');
  expect(await laneOf(page, 0).locator('.source-line path').getAttribute('d')).toMatch(/^M/);
  expect(await accessibilityViolations(page)).toEqual([]);

  await button(page, 'decode page 5').press('Enter');
  await eventually(() => inspector.textContent()).toMatch(
    /Freed by.*runbook.*Reserved, as it is, for.*long.*Read by attention for.*long/,
  );
  expect(await accessibilityViolations(page)).toEqual([]);

  await page.keyboard.press('r');
  await shows(inspector.locator('.differs').first(), 'admits 1 token');
  await shows(inspector.locator('.differs').last(), 'turns it away at admission');
  expect(await accessibilityViolations(page)).toEqual([]);
  for (const key of ['d', 'Escape']) await page.keyboard.press(key);
  await shows(laneOf(page, 1).locator('.narration'), 'turns it away at admission');
  expect(await inspector.count()).toBe(0);
});

test('the real scale zooms from the whole pool to the slot that leaked', async () => {
  const page = await open('#v=1&scene=scale');
  const marker = laneOf(page, 0).locator('.marker.attended');
  expect((await marker.boundingBox()).width).toBe(10);
  await button(page, 'Zoom to the source').click();
  await eventually(async () => (await marker.boundingBox()).width).toBeGreaterThan(40);
  await page.setViewportSize({ width: 1366, height: 740 });
  await eventually(async () => (await laneOf(page, 0).boundingBox()).height).toBeLessThan(550);
  expect((await marker.boundingBox()).width).toBeGreaterThan(40);
  const { x, y } = await marker.boundingBox();
  await page.mouse.click(x + 8, y + 8);
  await shows(page.getByRole('region', { name: 'Inspector' }), '▸');
});
