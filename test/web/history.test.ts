// Back, Forward and links return to the very picture that was left.
import { expect, test } from 'vitest';
import { button, eventually, field, follow, laneOf, lessonOf, sharedLink, shows, usePage } from '../support/page';

const open = usePage();
const momentOf = (page) => field(page, 'Moment in the simulation').inputValue();
const inspectorOf = (page) => page.getByRole('region', { name: 'Inspector' });

test('Back returns to the moment and the token, then closes the inspector, and keeps a secret', {
  tags: ['slow'],
}, async () => {
  const page = await open('#v=1&scene=attention&stage=1');
  await button(page, 'Step back').click();
  const moment = await momentOf(page);
  await laneOf(page, 0).locator('.token').first().click();
  for (let steps = 0; steps < 2; steps++) await button(page, 'Next').click();
  await field(page, 'Your secret').fill('hunter2');
  await shows(lessonOf(page).locator('.reply-text'), 'hunter2');
  for (let places = 0; places < 2; places++) await page.goBack();
  await inspectorOf(page).waitFor();
  await shows(laneOf(page, 0), 'hunter2');
  expect(new URLSearchParams(new URL(page.url()).hash).get('step')).toBe(moment);
  await page.goBack();
  await eventually(() => inspectorOf(page).count()).toBe(0);
  expect(page.url()).toContain(`step=${moment}`);
});

test('a link to the step on show goes to its moment', async () => {
  const page = await open('#v=1&scene=handles&stage=1');
  await shows(laneOf(page, 0), 'never sent');
  await follow(page, '#v=1&scene=handles&step=12.5');
  await eventually(() => momentOf(page)).toBe('12.5');
});

test('on the full stage, the real scale zooms to the slot that leaked, and a link keeps the zoom', {
  tags: ['slow'],
}, async () => {
  const page = await open('#v=1&scene=scale&stage=1');
  const map = laneOf(page, 0).locator('.decode .pool-map');
  const marker = map.locator('.marker.attended');
  const widthOf = async () => (await marker.boundingBox())?.width;
  expect(await widthOf()).toBe(10);
  for (let clicks = 0; clicks < 4; clicks++) await map.getByRole('button', { name: 'Zoom in' }).click();
  const [frame, slot] = [await map.boundingBox(), await marker.boundingBox()];
  expect([slot.x > frame.x, slot.x < frame.x + frame.width]).toEqual([true, true]);
  expect([slot.y + slot.height > frame.y, slot.y < frame.y + frame.height]).toEqual([true, true]);

  await button(page, 'Zoom to the source').click();
  await eventually(widthOf).toBeGreaterThan(40);
  await eventually(() => page.url()).toContain('zoom=');
  const link = await sharedLink(page);
  await page.keyboard.press('Escape');
  await follow(page, '#v=1&scene=scale&stage=1');
  await eventually(widthOf).toBe(10);
  await follow(page, new URL(link).hash);
  await eventually(widthOf).toBeGreaterThan(40);

  const { height } = await map.boundingBox();
  await page.setViewportSize({ width: 1366, height: 740 });
  await eventually(async () => (await map.boundingBox()).height).toBeLessThan(height);
  await eventually(widthOf).toBeGreaterThan(40);
  const { x, y } = await marker.boundingBox();
  await page.mouse.click(x + 8, y + 8);
  await shows(inspectorOf(page), '▸');
});
