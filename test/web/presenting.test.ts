import { expect, test } from 'vitest';
import { layoutFaults } from '../support/layout.js';
import {
  accessibilityViolations,
  button,
  eventually,
  field,
  follow,
  laneOf,
  lessonOf,
  shows,
  usePage,
} from '../support/page';
import { INCIDENT_STEPS, lanesIn } from '../support/steps';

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
  const page = await open('#v=1&present=1', { viewport: { width: 1366, height: 650 } });
  const [notes] = await Promise.all([page.waitForEvent('popup'), button(page, 'Notes').click()]);
  await shows(notes.locator('main'), 'Read both windows aloud');
  const questions = [];
  for (const [scene, words] of INCIDENT_STEPS) {
    await notes.keyboard.press('PageDown');
    const picture = page.locator(lanesIn(scene)).first();
    await picture.waitFor();
    if (await button(page, 'Reveal').count()) {
      questions.push(scene);
      await shows(notes.locator('main'), 'show of hands');
      expect(await picture.textContent()).not.toContain(words);
      await page.keyboard.press('PageDown');
    }
    await shows(picture, words);
    await eventually(async () => [scene, await layoutFaults(page)]).toEqual([scene, []]);
  }
  expect(questions).toEqual(['handles', 'attention', 'tests', 'outcome']);
  await shows(notes.locator('h1'), 'Inside the pool');
  await page.keyboard.press('.');
  await button(page, 'Show the slide again').click();
  expect(await accessibilityViolations(page)).toEqual([]);
  await page.keyboard.press('PageDown');
  await shows(notes.locator('h1'), 'What really happened');
});

test('a clicker goes through the closing table both ways, past the chapter menu, and to the end', {
  tags: ['slow'],
}, async () => {
  const page = await open('#v=1&scene=notes&present=1', { viewport: { width: 1920, height: 1400 } });
  const heading = page.getByRole('heading', { level: 1 });
  await field(page, 'Chapter').focus();
  await field(page, 'Chapter').selectOption('2. The late write');
  await page.keyboard.press('PageDown');
  await page.locator('.scene-late-lands').waitFor();
  await page.keyboard.press('PageUp');
  await page.locator('.scene-late-leaves').waitFor();
  await page.keyboard.press('PageUp');
  await shows(heading, 'Would this have saved me?');
  await page.keyboard.press('PageUp');
  await shows(heading, 'What really happened');
  await page.keyboard.press('PageDown');
  await shows(heading, 'Would this have saved me?');
  await page.keyboard.press('PageDown');
  await field(page, 'Chapter').selectOption('7. A real model');
  await shows(page.locator('.presenting h1'), 'Would a real model do this?');
  await page.keyboard.press('PageDown');
  await page.locator('.presenting .turns .primary:focus').waitFor();
  await button(page, 'Finish').click();
  await page.locator('.presenting').waitFor({ state: 'detached' });
});

test('playing never gives a prediction away, and stops at the next step', { tags: ['slow'] }, async () => {
  const page = await open('#v=1&scene=tests&stage=1&present=1', { reducedMotion: 'no-preference' });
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

test('the clicker works from the secret and after the inspector has closed', { tags: ['slow'] }, async () => {
  const page = await open('#v=1&scene=freed&present=1');
  await field(page, 'Your secret').fill('hunter2');
  await shows(lessonOf(page), 'hunter2');
  await page.keyboard.press('PageDown');
  await page.locator('.scene-handoff').waitFor();
  await button(page, 'Full stage').click();
  await laneOf(page, 0).locator('.decode .page').first().click();
  await button(page, 'Close').click();
  await page.keyboard.press('ArrowRight');
  await page.locator('.scene-wire').waitFor();
});
