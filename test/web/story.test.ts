import { expect, test } from 'vitest';
import {
  accessibilityViolations,
  button,
  eventually,
  follow,
  laneOf,
  lessonOf,
  sharedLink,
  shows,
  usePage,
} from '../support/page';

const open = usePage();

test('it opens on the harm, in few and plain words, and needs no worker for that', async () => {
  const page = await open();
  await shows(page.getByRole('region', { name: 'The law firm' }), 'Maria Okafor');
  await shows(page.getByRole('region', { name: 'The clinic' }), 'Maria Okafor');
  const words = await page.locator('body').innerText();
  expect(words).toMatch(/HTTP 200.*recorded run/s);
  expect(words.split(/\s+/).length).toBeLessThanOrEqual(160);
  expect(await page.locator('main').innerText()).not.toMatch(/\b(KV|cache|token|prefill|decode|pool|page|lane|GPU)/i);
  expect([page.workers(), await accessibilityViolations(page)]).toEqual([[], []]);
  await button(page, 'Go straight to the bug').click();
  await shows(lessonOf(page), 'Rejects it');
});

test('a token lights its note, a page opens, and a beat plays on', async () => {
  const page = await open('#v=1&scene=notes');
  await lessonOf(page).locator('.token').last().click();
  await eventually(() => page.locator('.note-book .lit b').textContent()).toBe('K');
  await button(page, 'Next').click();
  await page.locator('.leaf').first().click();
  await shows(page.getByRole('dialog'), 'Page 0: tokens of clinic');
  await page.keyboard.press('Escape');
  expect(await lessonOf(page).textContent()).not.toContain('payments');
  await page.getByRole('button', { name: 'A second customer asks' }).click();
  await shows(lessonOf(page), 'in use, payments');
});

test('handles that have just been sent cover no page', async () => {
  const page = await open('#v=1&scene=handles');
  await page.getByRole('button', { name: 'Decode sends handles' }).click();
  await shows(lessonOf(page), 'received 0');
  const [chips, pool] = [
    await page.locator('.going-up .chips').boundingBox(),
    await page.locator('.of-decode').boundingBox(),
  ];
  expect(chips.y + chips.height).toBeLessThan(pool.y);
});

test('the length that the reader drags is run, and the full stage shows the same run', { tags: ['slow'] }, async () => {
  const page = await open('#v=1&scene=limit');
  const rulings = () => page.locator('.ruling b').allTextContents();
  await page.getByRole('slider').fill('121');
  await eventually(rulings).toEqual(['✓ Accepts it.', '✓ Accepts it.']);
  await page.getByRole('slider').fill('122');
  await eventually(rulings).toEqual(['✗ Rejects it.', '✓ Accepts it.']);
  await button(page, 'Full stage').click();
  await shows(laneOf(page, 0), '122 tokens');
  await button(page, 'Simple view').click();
  await shows(lessonOf(page), '122 tokens');
});

test('a link to a moment that a step’s own picture cannot show opens the full stage', async () => {
  const page = await open('#v=1&scene=handles&step=3');
  await shows(laneOf(page, 0).locator('.asked'), 'clinic asked');
  await button(page, 'Simple view').click();
  await shows(lessonOf(page), 'received 1');
});

test('a typed secret reaches the other tenant as text, and stays out of the address', async () => {
  const page = await open('#v=1&scene=attention');
  const secret = '<img src=x> 鍵 🔑 $& كلمة';
  await page.getByLabel('Your secret').fill(secret);
  await shows(lessonOf(page).locator('.reply-text'), secret);
  await shows(page.locator('#secret-count'), 'stays in your browser');
  expect(await page.locator('img').count()).toBe(0);

  await page.getByLabel('Your secret').fill('🔑'.repeat(30));
  await shows(page.locator('#secret-count'), 'Shorten it');
  await shows(lessonOf(page).locator('.reply-text'), secret);

  await button(page, 'Next').click();
  expect(page.url()).not.toContain('secret=');
  await page.reload();
  await button(page, 'Back').click();
  await shows(lessonOf(page).locator('.reply-text'), secret);
});

test('a secret outlasts the browser’s Back and Forward, and a link with another does not take its place', {
  tags: ['slow'],
}, async () => {
  const page = await open('#v=1&scene=attention');
  const reply = lessonOf(page).locator('.reply-text');
  await page.getByLabel('Your secret').fill('theirs');
  await shows(reply, 'theirs');
  const link = await sharedLink(page);
  await page.keyboard.press('Escape');
  for (let steps = 0; steps < 2; steps++) await button(page, 'Next').click();
  await page.getByLabel('Your secret').fill('hunter2');
  await shows(reply, 'hunter2');
  await page.evaluate(() => history.go(-2));
  await shows(page.locator('.scene-attention .reply-text'), 'hunter2');
  await page.evaluate(() => history.go(2));
  await shows(page.locator('.scene-verdict .reply-text').first(), 'hunter2');
  await follow(page, new URL(link).hash);
  await shows(reply, 'theirs');
  await page.goBack();
  await shows(reply, 'hunter2');
});

test('a step plays unless motion is reduced, and the keys pause, step and scrub', { tags: ['slow'] }, async () => {
  const page = await open('#v=1&scene=late-leaves', { reducedMotion: 'no-preference' });
  const frame = async () => Number(await page.getByLabel('Moment in the simulation').inputValue());
  await shows(laneOf(page, 1), '5 held');
  await page.keyboard.press('ArrowRight');
  await button(page, 'Pause').waitFor();
  await page.keyboard.press(' ');
  await button(page, 'Play').waitFor();
  const paused = await frame();
  for (const key of ['.', '.', ',']) await page.keyboard.press(key);
  await eventually(frame).toBe(Math.floor(paused) + 1);
  await page.keyboard.press('Home');
  await shows(laneOf(page, 0), 'Nothing sent yet');
  await page.keyboard.press('?');
  await shows(page.getByRole('dialog'), 'Jump to where the lanes first differ');
  expect(await accessibilityViolations(page)).toEqual([]);
});

test('a token, a page and a request can each be inspected by keyboard', { tags: ['slow'] }, async () => {
  const page = await open('#v=1&scene=outcome');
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

test('Enter keeps a secret that is typed before the worker has loaded, or is too long', {
  tags: ['slow'],
}, async () => {
  const page = await open('#v=1&scene=outcome');
  const waiting = [];
  await page.context().route(/assets\/lab-/, (route) => waiting.push(route));
  await page.reload();
  await page.getByLabel('Your secret').pressSequentially('early\n');
  await eventually(() => waiting.length).toBe(1);
  await waiting[0].continue();
  await shows(laneOf(page, 0).locator('.reply-text'), 'key: early');
  await page.getByLabel('Your secret').fill('🔑'.repeat(30));
  await page.keyboard.press('Enter');
  await shows(page.locator('#secret-count'), 'Shorten it');
  expect(await page.getByLabel('Your secret').inputValue()).toBe('🔑'.repeat(30));
});

test('figures about a request are those of its own time', { tags: ['slow'] }, async () => {
  const page = await open('#v=1&scene=outcome');
  await shows(laneOf(page, 0).locator('.tally'), '17 reserved · 1 received · 16 never sent · 3 more for the reply');
  await page.keyboard.press('r');
  const inspector = page.getByRole('region', { name: 'Inspector' });
  await shows(inspector, 'reserves 3 more pages');
  await shows(inspector, 'frees 20 pages');
  await inspector.getByRole('combobox', { name: 'Request' }).selectOption('0');
  await eventually(() => inspector.locator('.tally').first().textContent()).toBe('5 reserved · 5 received');
  expect(await inspector.locator('.is-unfilled, .is-overwritten').count()).toBe(0);
});
