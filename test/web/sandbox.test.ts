import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { kvlab, saved } from '../support/command';
import { layoutFaults } from '../support/layout.js';
import {
  accessibilityViolations,
  button,
  download,
  eventually,
  field,
  follow,
  laneOf,
  sharedLink,
  shows,
  usePage,
} from '../support/page';
import { leakWithSecret } from '../support/scenarios';

const open = usePage();
const SANDBOX = '#v=1&view=sandbox';

test('it reruns as settings change, lane by lane, and the ruler follows', { tags: ['slow'] }, async () => {
  const page = await open(SANDBOX);
  await shows(laneOf(page, 0), 'Can leak 122–136');
  expect([await layoutFaults(page), await accessibilityViolations(page)]).toEqual([[], []]);
  await field(page, 'Prefill pool of buggy').fill('192');
  await shows(laneOf(page, 0).locator('.reply'), ' two years');
  await shows(laneOf(page, 0), 'Fits 1–136');
  await field(page, 'Engine of fixed').selectOption('Engine with the bug (placeholder)');
  await shows(laneOf(page, 1), 'Leaked');
  await field(page, 'Prompt length of long').last().fill('121');
  await shows(laneOf(page, 1).locator('.reply'), ' two years');
});

test('a bad edit shows its message beside the field, and keeps the run and what was typed', {
  tags: ['slow'],
}, async () => {
  const page = await open(SANDBOX);
  await shows(laneOf(page, 0), 'Leaked');
  const input = field(page, 'Prefill pool');
  await input.fill('12x');
  await eventually(() => input.getAttribute('aria-invalid')).toBe('true');
  await shows(page.locator(`[id="${await input.getAttribute('aria-describedby')}"]`), 'must be a whole number from 8');
  expect(await input.inputValue()).toBe('12x');
  await shows(laneOf(page, 0), 'Leaked');
  await input.fill('1,024');
  await shows(laneOf(page, 0), 'Correct');
  expect(await page.locator('.problem').count()).toBe(0);
});

test('mending a duplicate name does not close the form, and an unmet expectation shows', {
  tags: ['slow'],
}, async () => {
  const page = await open(SANDBOX);
  await page.getByRole('button', { name: 'note from clinic' }).click();
  await field(page, 'Name').fill('runbook');
  await shows(page.locator('.problem'), 'is already used');
  await field(page, 'Name').last().press('End');
  await page.keyboard.type('-two', { delay: 300 });
  expect(await field(page, 'Name').inputValue()).toBe('runbook-two');
  await field(page, 'Engine of buggy').selectOption('Fix at admission (at-admission)');
  await shows(laneOf(page, 0), 'expected leaked');
});

test("a new tenant's text can leak, and the saved file gives the same run on the command line", {
  tags: ['slow'],
}, async () => {
  const page = await open(SANDBOX);
  await button(page, 'Add a tenant').click();
  await field(page, 'Tenant').fill('bakery');
  await field(page, 'Prompt').fill('Recipe: two secret eggs\nStir.\nRecipe:');
  for (let moves = 0; moves < 2; moves++) await button(page, 'Send earlier').click();
  await shows(laneOf(page, 0).locator('.reply'), 'secret eggsReplyHTTP 200Leaked: 5 tokens from bakery');
  expect(await accessibilityViolations(page)).toEqual([]);

  const trace = JSON.parse(readFileSync(await download(page, 'Export trace'), 'utf8'));
  const { code, stdout } = await kvlab(['run', await download(page, 'Save'), '--json', '--backend', 'cpu']);
  expect([code, JSON.parse(stdout).lanes[0].digest]).toEqual([0, trace.lanes[0].digest]);
  expect(trace).toMatchObject({ format: 'kv-leak-lab-trace', version: 1 });
  expect(trace.lanes[0].steps[0].events[0].kind).toBe('arrived');
});

test('a good file opens, and a bad one is refused by name with nothing lost', async () => {
  const page = await open(SANDBOX);
  const picker = page.locator('input[type=file]');
  await picker.setInputFiles(saved('good.json', leakWithSecret('from-a-file')));
  await shows(laneOf(page, 0).locator('.reply'), 'from-a-file');
  await picker.setInputFiles(saved('bad.json', { ...leakWithSecret('x'), sead: 2 }));
  await shows(page.getByRole('alert'), 'sead: is not a known field. Did you mean "seed"?');
  await shows(laneOf(page, 0).locator('.reply'), 'from-a-file');
});

test('a shared link reopens the same picture, and warns only of typed text', { tags: ['slow'] }, async () => {
  const page = await open(SANDBOX);
  await field(page, 'Decode pool').fill('200');
  await sharedLink(page);
  expect(await page.getByRole('alert').count()).toBe(0);
  await page.keyboard.press('Escape');

  await page.getByRole('button', { name: 'runbook from payments' }).click();
  await field(page, 'Prompt').fill('Typed line: hunter2\nAnd some more words to fill the pool with.\nTyped line:');
  await shows(laneOf(page, 0).locator('.reply'), 'hunter2');
  await field(page, 'Moment in the simulation').fill('40');
  await laneOf(page, 0).locator('[data-part=decode] .page').nth(5).click();
  const link = await sharedLink(page);
  await shows(page.getByRole('alert'), 'carries text that you typed');

  const other = await open(new URL(link).hash);
  await eventually(() => other.locator('.stage').textContent()).toBe(await page.locator('.stage').textContent());
  await eventually(() => page.url()).toContain('scenario=unshared');

  const cut = await open(new URL(link).hash.slice(0, -9));
  await shows(cut.getByRole('alert'), 'This link is cut short');
});

test('back and forward return to each place', async () => {
  const page = await open('#v=1&scene=notes');
  await button(page, 'Next').click();
  await page.getByRole('link', { name: 'Sandbox' }).click();
  await field(page, 'Scenario').selectOption('three-engines');
  await field(page, 'Lane on show, 2 of 2').selectOption('after-forward');
  await shows(laneOf(page, 1), '1 token, retired');
  await page.goBack();
  await eventually(() => field(page, 'Scenario').inputValue()).toBe('leak');
  await page.goBack();
  await shows(page.getByRole('heading', { level: 1 }), 'in pages');
  await page.goForward();
  await eventually(() => field(page, 'Scenario').inputValue()).toBe('leak');
});

test('a link that is followed before the first paint is not lost', async () => {
  const page = await open('#v=1&scene=notes');
  await page.addInitScript(() => {
    const observer = new MutationObserver(() => {
      if (!document.querySelector('#app header')) return;
      observer.disconnect();
      location.assign('#v=1&scene=pages');
    });
    observer.observe(document, { childList: true, subtree: true });
  });
  await page.reload();
  await shows(page.getByRole('heading', { level: 1 }), 'in pages');
});

test('no edit loses work: a rename, a draft with a mistake, or another scenario in its place', {
  tags: ['slow'],
}, async () => {
  const page = await open(SANDBOX);
  await page.getByRole('button', { name: 'note from clinic' }).click();
  await field(page, 'Name').fill('long');
  await shows(page.locator('.problem').first(), 'is already used');
  const draft = await download(page, 'Save as is');
  await field(page, 'Name').first().fill('longer');
  await button(page, 'Add a tenant').click();
  await page.getByRole('button', { name: 'Title, description and source' }).click();
  await field(page, 'Source').fill('Our own');
  await field(page, 'Scenario').selectOption('cold-pool');
  await field(page, 'Scenario').selectOption('three-engines');
  for (let changes = 0; changes < 2; changes++) await button(page, 'Undo').click();
  const kept = JSON.parse(readFileSync(await download(page, 'Save'), 'utf8'));
  expect(kept.lanes[0].expect).toEqual({ longer: 'correct', runbook: 'correct', long: 'leaked' });
  expect(kept.requests.map(({ id }) => id).slice(0, 3)).toEqual(['longer', 'runbook', 'long']);
  expect([kept.title.startsWith('Based on'), kept.source]).toEqual([true, 'Our own']);

  await page.locator('input[type=file]').setInputFiles(draft);
  await shows(page.locator('.problem').first(), 'is already used');
});

test('one history holds every edit, and a link that replaces them', { tags: ['slow'] }, async () => {
  const page = await open(SANDBOX);
  const sizes = async () => [
    await field(page, 'Prefill pool').inputValue(),
    await field(page, 'Decode pool').inputValue(),
  ];
  const first = await sizes();
  await field(page, 'Prefill pool').fill('');
  await field(page, 'Prefill pool').pressSequentially('192');
  await field(page, 'Decode pool').fill('200');
  await laneOf(page, 0).locator('.decode .page').first().click();
  await follow(page, `${SANDBOX}&scenario=late-write`);
  await shows(page.locator('.undo'), 'Undo brings back “Based on');
  await button(page, 'Undo').click();
  await eventually(sizes).toEqual(['192', '200']);
  await page.keyboard.press('Control+z');
  await eventually(sizes).toEqual(['192', first[1]]);
  await button(page, 'Undo').click();
  await eventually(sizes).toEqual(first);
  for (let edits = 0; edits < 2; edits++) await button(page, 'Redo').click();
  await eventually(sizes).toEqual(['192', '200']);
});

test('the ruler names its request, and says why a length that can leak did not', { tags: ['slow'] }, async () => {
  const page = await open(SANDBOX);
  const ruler = laneOf(page, 0).locator('.ruler');
  await field(page, 'Decode pool').fill('256');
  await shows(ruler, 'before a pool wraps round');
  await field(page, 'Prefill pool').fill('40');
  await shows(ruler, 'Can leak 34');
  await follow(page, `${SANDBOX}&scenario=leak&follow=1`);
  await shows(laneOf(page, 0).locator('.asked'), 'payments asked');
  await shows(ruler, 'Length of runbook: 37');
});
