import { expect, test } from 'vitest';
import { failuresOf } from '../../src/tools/matrix/failures';
import { kvlab, scratch } from '../support/command';
import { layoutFaults } from '../support/layout.js';
import { accessibilityViolations, button, eventually, field, laneOf, shows, usePage } from '../support/page';

const open = usePage();

test('it opens on the families, whose counts come from runs and lead to the matrix', async () => {
  const page = await open('#v=1&view=defences', { viewport: { width: 1366, height: 650 } });
  await eventually(() => page.locator('.stopped a').count()).toBe(7);
  await shows(page.locator('.families .card').first(), 'Together they stop');
  expect([await layoutFaults(page, false), await accessibilityViolations(page)]).toEqual([[], []]);
  const claim = await page.locator('.stopped a').nth(3).textContent();
  await page.locator('.stopped a').nth(3).click();
  await shows(page.locator('.through'), 'Still gets through');
  expect(await page.getByRole('checkbox', { name: 'cacheSalt' }).isChecked()).toBe(true);
  const through = await page.locator('.through').textContent();
  for (const { title } of failuresOf('The shared cache'))
    expect([title, through.includes(`“${title}”`)]).toEqual([title, claim.includes(`“${title}”`)]);
});

test('the customer’s sheet answers from runs, prints on one page, and links to each run', async () => {
  const page = await open('#v=1&view=customers');
  await eventually(() => page.locator('.customers td b').allTextContents()).toEqual([
    '✗ No.',
    '✗ No.',
    '✗ No.',
    '! Partly.',
    '✓ Yes.',
  ]);
  expect(await accessibilityViolations(page)).toEqual([]);
  for (const format of ['A4', 'Letter'])
    expect(String(await page.pdf({ format })).match(/\/Type \/Page\b/g)).toHaveLength(1);
  await page.getByRole('link', { name: 'A lost transfer' }).click();
  await shows(laneOf(page, 0), 'Leaked');
});

test('defences combine, and a cell opens its run beside the undefended one', { tags: ['slow'] }, async () => {
  const page = await open('#v=1&view=defences&table=matrix', { colorScheme: 'dark' });
  await shows(page.locator('.through'), 'All 29 failures get through');
  expect(await page.getByRole('checkbox', { name: 'patientProxy' }).count()).toBe(0);
  await page.getByRole('button', { name: 'not shipped' }).click();
  for (const name of ['checksum', 'patientProxy']) await page.getByRole('checkbox', { name }).check();
  await shows(
    page.locator('.through'),
    'Still gets through: “Freed early”, “Freed twice”, “False all-clear”, “Guess by speed”, “Same key”, “Salt left out”,',
  );
  expect(await accessibilityViolations(page)).toEqual([]);

  await button(page, 'caught: lost-transfer with checksum').click();
  await shows(laneOf(page, 0), 'Leaked');
  await shows(laneOf(page, 1), 'Caught: stopped by the checksum');
  await page.goBack();
  await eventually(() => page.getByRole('checkbox', { name: 'patientProxy' }).isChecked()).toBe(true);
});

test('the later families have their own half of the matrix, with the fixes', { tags: ['slow'] }, async () => {
  const page = await open('#v=1&view=defences');
  await page.getByRole('link', { name: 'Together they stop' }).nth(4).click();
  await button(page, 'correct: early-read with wait for loads').click();
  await shows(laneOf(page, 0), 'Bug: Does not wait for a load');
  await shows(laneOf(page, 1), 'Correct');
});

test('the sandbox sets bugs and adapters, and a load can be lost by hand', { tags: ['slow'] }, async () => {
  const page = await open('#v=1&view=sandbox&scenario=early-read');
  await shows(laneOf(page, 0), 'Leaked');
  await laneOf(page, 0).locator('.host .page').first().click();
  await shows(page.getByRole('region', { name: 'Inspector' }), 'Copied to prefill for');
  await page.reload();
  await shows(page.getByRole('region', { name: 'Inspector' }), 'Host page 0');
  await button(page, 'Close').click();

  await page.getByRole('button', { name: 'Other bugs' }).click();
  await page.getByLabel('Does not wait for a load, in buggy').uncheck();
  await page.getByLabel('Ignores a failed load, in buggy').check();
  await shows(laneOf(page, 0).locator('.verdict'), 'Correct');
  const [moment, load] = [field(page, 'Moment in the simulation'), laneOf(page, 0).locator('.for-host .flight')];
  for (let step = Number(await moment.getAttribute('max')); step > 0 && (await load.count()) === 0; step--)
    await moment.fill(String(step));
  await load.click();
  await button(page, 'Lose it').click();
  await shows(laneOf(page, 0), '1 leaked: deed-2');
  await shows(laneOf(page, 1), 'failed to give back 4 pages');

  await page.getByRole('button', { name: 'deed-2 from law-firm' }).click();
  await field(page, 'Adapter').fill('contracts');
  await shows(laneOf(page, 0).locator('.verdict-counts'), '3 correct');
  expect(await accessibilityViolations(page)).toEqual([]);
});

test('the sandbox sets faults and defences', { tags: ['slow'] }, async () => {
  const page = await open('#v=1&view=sandbox');
  await page.getByRole('button', { name: 'runbook from payments' }).click();
  await page.getByLabel('Its transfer is lost').check();
  await page.getByRole('button', { name: 'Defences none' }).click();
  await page.getByLabel('KV canary of fixed').selectOption('raise');
  await shows(laneOf(page, 1), 'Fix at admission + KV canary');
  await page.keyboard.press('Tab');
  await laneOf(page, 0).locator('.asked button').click();
  await page.getByRole('combobox', { name: 'Request' }).selectOption('1');
  await shows(page.getByRole('region', { name: 'Inspector' }), '500 caught: stopped by the KV canary');
  expect(await accessibilityViolations(page)).toEqual([]);
});

test("the explorer's counterexample replays on the page", async () => {
  await kvlab(['explore', 'late-write', '--save', 'found.json']);
  const page = await open('#v=1&view=sandbox');
  await page.locator('input[type=file]').setInputFiles(`${scratch}/found.json`);
  await shows(page.locator('.settings'), 'A saved order of steps');
  await eventually(() => laneOf(page, 0).locator('.reply').textContent()).toMatch(
    /(Leaked|Exposed).*payments.*clinic asked/,
  );
});

test('the sandbox edits a fleet, pins a request, and links to a page of any worker', { tags: ['slow'] }, async () => {
  const page = await open('#v=1&view=sandbox&scenario=one-small-node&inspect=prefill-1-0-3');
  await shows(page.getByRole('region', { name: 'Inspector' }), 'Prefill-1 page 3');
  await page.keyboard.press('Escape');
  await shows(laneOf(page, 0), 'Leaked');
  await page.getByRole('button', { name: 'Workers and cache 3 + 1' }).click();
  await page.getByLabel('Engine of prefill worker 2').selectOption('at-admission');
  await shows(laneOf(page, 0), 'but for 1 of the workers');
  await page.getByLabel('Prefix cache', { exact: true }).selectOption('on');
  await page.getByRole('button', { name: 'long from law-firm' }).click();
  await page.getByLabel('Prefill worker', { exact: true }).selectOption('#0');
  await page.getByRole('button', { name: 'again from law-firm' }).click();
  await page.getByLabel('Prefill worker', { exact: true }).selectOption('#0');
  await shows(laneOf(page, 0), 'partly cached');
  expect(await accessibilityViolations(page)).toEqual([]);
});
