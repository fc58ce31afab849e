import { expect, test } from 'vitest';
import { layoutFaults } from '../support/layout.js';
import { accessibilityViolations, button, follow, laneOf, shows, usePage } from '../support/page';

// From the one file, offline, with no WebGPU.
const open = usePage({ oneFile: true });
const playing = (page) => page.locator('[aria-label=Pause]');

test('the handout prints on one page of A4 or Letter, and links to its scenarios', { tags: ['slow'] }, async () => {
  const page = await open('#v=1&view=trainer&sheet=handout');
  await shows(page.locator('.sheet'), 'Ask a vendor');
  for (const format of ['A4', 'Letter'])
    expect(String(await page.pdf({ format })).match(/\/Type \/Page\b/g)).toHaveLength(1);
  await page.getByRole('link', { name: 'cold-pool' }).click();
  await shows(laneOf(page, 0), 'Garbled');
});

test('presenting hides each outcome until it is revealed, and the notes follow in a second window', {
  tags: ['slow'],
}, async () => {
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
    expect([page.url(), await layoutFaults(page)]).toEqual([page.url(), []]);
  }
  await shows(notes.locator('h1'), 'real scale');
  await page.keyboard.press('.');
  await button(page, 'Show the slide again').click();
  expect(await accessibilityViolations(page)).toEqual([]);
  await page.keyboard.press('PageDown');
  await button(page, 'Would this have saved me?').waitFor();
  await page.keyboard.press('PageDown');
  await page.locator('.presenting .controls').waitFor();
  await shows(notes.locator('main'), 'a good place to stop');
  await page.keyboard.press('PageUp');
  await page.locator('.presenting .record').waitFor();
});

test('playing never gives a prediction away, and stops at the next step', async () => {
  const page = await open('#v=1&scene=tests&present=1', { reducedMotion: 'no-preference' });
  await laneOf(page, 0).waitFor();
  await page.keyboard.press('k');
  await playing(page).waitFor({ state: 'detached' });
  await shows(laneOf(page, 0).locator('.reply-text'), 'Waiting');
  await button(page, 'Reveal').click();
  await shows(laneOf(page, 0), 'Garbled');
  await follow(page, '#v=1&scene=late-leaves&present=1');
  await shows(laneOf(page, 1), '5 held');
  await page.keyboard.press('k');
  await playing(page).waitFor({ state: 'attached' });
  await button(page, 'Next').click();
  await shows(page.getByRole('heading', { level: 1 }), 'What happens to its reply?');
  await playing(page).waitFor({ state: 'detached' });
  expect(await laneOf(page, 0).textContent()).not.toContain('overwritten');
  await follow(page, '#v=1&scene=node-again&present=1');
  await shows(page.getByRole('heading', { level: 1 }), 'Does it leak?');
  await shows(laneOf(page, 1).locator('.reply-text'), 'Waiting');
});

test('the clicker works from the secret and after the inspector has closed', async () => {
  const page = await open('#v=1&scene=pages&present=1');
  await button(page, 'Secret').click();
  await page.keyboard.press('PageDown');
  await page.locator('.scene-handoff .lane').first().waitFor();
  await laneOf(page, 0).locator('.decode .page').first().click();
  await button(page, 'Close').click();
  await page.keyboard.press('ArrowRight');
  await page.locator('.scene-freed').waitFor();
});
