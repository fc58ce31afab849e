import { expect, test } from 'vitest';
import { accessibilityViolations, button, eventually, laneOf, shows, usePage } from '../support/page';

const open = usePage();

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
  await eventually(frame).toBe(Math.floor(paused) + 1);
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

test('Enter keeps a secret that is typed before the worker has loaded, or is too long', async () => {
  const page = await open();
  const waiting = [];
  await page.context().route(/assets\/lab-/, (route) => waiting.push(route));
  await page.reload();
  await button(page, 'Use your own secret').click();
  await page.getByLabel('Your secret').pressSequentially('early\n');
  await eventually(() => waiting.length).toBe(1);
  await waiting[0].continue();
  await shows(laneOf(page, 0).locator('.reply-text'), 'key: early');
  await button(page, 'Use your own secret').click();
  await page.getByLabel('Your secret').fill('🔑'.repeat(30));
  await page.keyboard.press('Enter');
  await shows(page.locator('#secret-count'), 'Shorten it');
  expect(await page.getByLabel('Your secret').inputValue()).toBe('🔑'.repeat(30));
});

test('figures about a request are those of its own time', async () => {
  const page = await open('#v=1&scene=verdict');
  await shows(laneOf(page, 0).locator('.tally'), '17 reserved · 1 received · 16 never sent · 3 more for the reply');
  await page.keyboard.press('r');
  const inspector = page.getByRole('region', { name: 'Inspector' });
  await shows(inspector, 'reserves 3 more pages');
  await shows(inspector, 'frees 20 pages');
  await inspector.getByRole('combobox', { name: 'Request' }).selectOption('0');
  await eventually(() => inspector.locator('.tally').first().textContent()).toBe('5 reserved · 5 received');
  expect(await inspector.locator('.is-unfilled, .is-overwritten').count()).toBe(0);
});
