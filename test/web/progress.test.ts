import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import standard from '../../public/workshop/standard.json';
import { openWorkshop } from '../../src/tools/workshop/pack';
import failsForOneClass from '../cases/workshop/fails-for-one-class.json';
import { saved } from '../support/command';
import { button, download, eventually, field, shows, usePage } from '../support/page';
import { check, WORKSHOP } from '../support/workshop';

// From the one file, offline, with no WebGPU.
const open = usePage({ oneFile: true });

test('with storage blocked it says so and works, and progress moves by export and import', {
  tags: ['slow'],
}, async () => {
  const page = await open();
  await page.addInitScript(() =>
    Object.defineProperty(window, 'localStorage', {
      get() {
        throw new DOMException('Blocked', 'SecurityError');
      },
    }),
  );
  await page.reload();
  await page.getByRole('link', { name: 'Workshop' }).click();
  await shows(page.getByRole('alert'), 'not letting the page save');
  await button(page, '6. Stop the late write').click();
  await page.getByLabel('patientProxy').check();
  await check(page, '✓ Solved');
  await page.goBack();
  const [file] = await Promise.all([page.waitForEvent('download'), button(page, 'Export progress').click()]);

  const other = await open(WORKSHOP);
  await other
    .locator('input[type=file]')
    .first()
    .setInputFiles(saved('wrong.json', { version: 1 }));
  await shows(other.getByRole('alert'), 'Is this a progress file?');
  await other
    .locator('input[type=file]')
    .first()
    .setInputFiles(await file.path());
  await shows(other.locator('.hand-in'), '1 of 18 solved');
  await shows(other.locator('.hand-in'), 'Imported.');
});

test('another learner’s progress is joined or swapped in only on asking, and nobody’s is lost', async () => {
  const page = await open(WORKSHOP);
  const fileOf = (name, id) =>
    saved(`${name}.json`, {
      format: 'kv-leak-lab-progress',
      version: 1,
      name,
      classCode: '',
      byRevision: true,
      attempts: { [`standard//${id}`]: { inputs: {}, hints: 0, solved: true } },
    });
  const bring = (...file) =>
    page
      .locator('input[type=file]')
      .first()
      .setInputFiles(fileOf(...file));
  const standing = async () => [
    await field(page, 'Your name').inputValue(),
    await page.locator('.challenges .solved').count(),
  ];
  await bring('Ada', 'shortest');
  await eventually(standing).toEqual(['Ada', 1]);
  await bring('Bob', 'late-write');
  await shows(page.getByRole('dialog'), 'the work of "Ada"');
  expect(await standing()).toEqual(['Ada', 1]);
  const kept = JSON.parse(readFileSync(await download(page, 'Another learner’s'), 'utf8'));
  expect([kept.name, Object.keys(kept.attempts)]).toEqual(['Ada', ['standard//shortest']]);
  await eventually(standing).toEqual(['Bob', 1]);
  await bring('Robert', 'shortest');
  await button(page, 'Both are mine').click();
  await eventually(standing).toEqual(['Robert', 2]);
});

test('progress from a later release is left untouched', async () => {
  const page = await open();
  const later = JSON.stringify({ format: 'kv-leak-lab-progress', version: 2 });
  await page.evaluate((text) => localStorage.setItem('kv-leak-lab.workshop', text), later);
  await page.getByRole('link', { name: 'Workshop' }).click();
  await shows(page.getByRole('alert'), 'left as it is');
  await field(page, 'Your name').fill('Team Two');
  expect(await page.evaluate(() => localStorage.getItem('kv-leak-lab.workshop'))).toBe(later);
  await button(page, 'Check this laptop').click();
  await shows(page.getByRole('dialog'), 'nothing is being saved');
  await page.keyboard.press('Escape');
  page.once('dialog', (dialog) => dialog.accept());
  await button(page, 'Discard it').click();
  await eventually(() => page.evaluate(() => localStorage.getItem('kv-leak-lab.workshop'))).toContain('Team Two');
});

test("a trainer's own challenges load, as text, and survive a reload", { tags: ['slow'] }, async () => {
  const page = await open(WORKSHOP);
  const own = { ...standard, id: 'own', challenges: [{ ...standard.challenges[0], title: '<b>Mine</b>' }] };
  await page.locator('input[type=file]').last().setInputFiles(saved('own.json', own));
  await button(page, '1. <b>Mine</b>').waitFor();
  await page.reload();
  await shows(page.locator('.hand-in'), '0 of 1 solved');

  // More than a browser will store.
  const huge = { ...own, variables: { ...own.variables, ballast: { kind: 'shuffle', of: ['x'.repeat(6_000_000)] } } };
  await page.locator('input[type=file]').last().setInputFiles(saved('huge.json', huge));
  await shows(page.getByRole('alert'), 'too large for this browser');
  await field(page, 'Your name').fill('Team Three');
  expect(await page.evaluate(() => localStorage.getItem('kv-leak-lab.workshop'))).toContain('Team Three');
});

test('challenges that fail for one class cost no progress, and give that class no key', {
  tags: ['slow'],
}, async () => {
  const page = await open(WORKSHOP);
  await field(page, 'Class code').fill('elm 1');
  await page.locator('input[type=file]').last().setInputFiles('test/cases/workshop/fails-for-one-class.json');
  await button(page, "1. Read the bank's key").click();
  await button(page, 'Hint (1 left)').click();
  await page.goBack();
  await field(page, 'Class code').fill('oak 3');
  await shows(page.getByRole('alert'), 'do not work for this class code');
  await page.reload();
  await shows(page.getByRole('alert'), 'Progress is kept');
  const { attempts } = JSON.parse(readFileSync(await download(page, 'Export progress'), 'utf8'));
  expect(Object.values(attempts)).toMatchObject([{ hints: 1 }]);
  await button(page, 'For trainers').click();
  await button(page, 'Answer key').click();
  await shows(page.locator('.sheet'), 'nothing to show');

  // Asked for at once, the print waits for this class's key.
  await page.evaluate(() => {
    window.print = () => Object.assign(window, { printed: document.querySelector('.sheet').textContent });
  });
  await field(page, 'Class code').fill('elm 1');
  await button(page, 'Print').click();
  const { key } = openWorkshop(failsForOneClass, 'elm 1').variables;
  await eventually(() => page.evaluate(() => window.printed)).toMatch(new RegExp(`class elm 1.*What leaks.*${key}`));
});
