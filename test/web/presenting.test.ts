import { expect, test } from 'vitest';
import { accessibilityViolations, button, laneOf, overflowing, shows, usePage } from '../support/page';

// From the one file, offline, with no WebGPU.
const open = usePage({ oneFile: true });

test('the handout prints on one page of A4 or Letter, and links to its scenarios', async () => {
  const page = await open('#v=1&view=trainer&sheet=handout');
  await shows(page.locator('.sheet'), 'Ask a vendor');
  for (const format of ['A4', 'Letter'])
    expect(String(await page.pdf({ format })).match(/\/Type \/Page\b/g)).toHaveLength(1);
  await page.getByRole('link', { name: 'cold-pool' }).click();
  await shows(laneOf(page, 0), 'Garbled');
});

test('presenting hides each outcome until it is revealed, and the notes follow in a second window', async () => {
  const page = await open('#v=1&scene=outcome&present=1');
  await shows(page.getByRole('heading', { level: 1 }), 'What comes back?');
  await shows(laneOf(page, 0).locator('.reply-text'), 'Waiting');
  const [notes] = await Promise.all([page.waitForEvent('popup'), button(page, 'Notes').click()]);
  await shows(notes.locator('main'), 'show of hands');
  await notes.keyboard.press('PageDown');
  await shows(laneOf(page, 0).locator('.reply-text'), 'sk-demo');
  for (let clicks = 0; clicks < 14; clicks++) {
    await page.keyboard.press('PageDown');
    await laneOf(page, 1).waitFor();
    expect([page.url(), await overflowing(page)]).toEqual([page.url(), []]);
  }
  await shows(notes.locator('h1'), 'real scale');
  await page.keyboard.press('.');
  await button(page, 'Show the slide again').click();
  expect(await accessibilityViolations(page)).toEqual([]);
  await page.keyboard.press('PageDown');
  await button(page, 'Would this have saved me?').waitFor();
  await page.keyboard.press('PageDown');
  await page.locator('.presenting .controls').waitFor();
  await page.keyboard.press('PageUp');
  await page.locator('.presenting .record').waitFor();
});
