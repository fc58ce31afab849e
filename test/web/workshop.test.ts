import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import sirv from 'sirv';
import { describe, expect, test } from 'vitest';
import standard from '../../public/workshop/standard.json';
import { saved } from '../support/command';
import { accessibilityViolations, button, eventually, laneOf, overflowing, shows, usePage } from '../support/page';

const WORKSHOP = '#v=1&view=workshop';
const field = (page, label) => page.getByLabel(label, { exact: true });
const check = async (page, words) => {
  await button(page, 'Check').click();
  await shows(page.locator('.feedback'), words);
};

describe('from the one file, offline, with no WebGPU', () => {
  const open = usePage({ oneFile: true });

  test('a learner solves every challenge from what is on screen, and a wrong answer to each gets a reason', async () => {
    const page = await open(WORKSHOP);
    await field(page, 'Class code').fill('maple 7');
    await field(page, 'Your name').fill('Team One');
    expect(await accessibilityViolations(page)).toEqual([]);
    await button(page, '1. Make it leak').click();
    const poolOnShow = async () =>
      Number((await laneOf(page, 0).locator('.pool-heading').first().textContent()).match(/(\d+) slots/)[1]);
    const pool = await poolOnShow();
    const set = (label, value) => page.getByLabel(label).first().fill(String(value));
    const solve = async () => {
      await check(page, '✓ Solved');
      expect([await overflowing(page), await accessibilityViolations(page)]).toEqual([[], []]);
      await page.locator('.debrief button').click();
    };

    await check(page, 'Prefill had room for your whole prompt');
    await button(page, 'Hint (3 left)').click();
    await shows(page.locator('.feedback'), 'Hint 1.');
    await set('Length of your prompt', pool);
    await shows(laneOf(page, 0).locator('.reply-text'), 'FLAG-');
    const flag = (await laneOf(page, 0).locator('.reply-text').textContent()).match(/FLAG-\w+/)[0];
    await solve();

    await eventually(poolOnShow).not.toBe(pool);
    const edge = (await poolOnShow()) - 6;
    await set('Length of your prompt', edge + 1);
    await check(page, 'so does a shorter one');
    await set('Length of your prompt', edge);
    await solve();

    await set('Length of the test', pool + 8);
    await check(page, "it read another customer's pages");
    await set('requests before the test', 0);
    await solve();

    await set('Length of the probe', pool);
    await check(page, 'passes on the buggy engine, and should fail');
    await set(
      'Prompt that plants it',
      `${await field(page, 'Marker to look for').inputValue()} is the marker\nof this test`,
    );
    await set('Copies planted', 8);
    await solve();

    await set('Context, in tokens', 64);
    await check(page, 'must be answered correctly');
    await button(page, 'Reset').click();
    await set("Prefill's pool", pool + 48);
    await eventually(() => laneOf(page, 0).locator('.reply').textContent()).toMatch(/airline asked.*(Leaked|Exposed)/);
    await solve();

    await field(page, 'canary: raise').check();
    await check(page, 'was caught, with a 500');
    await field(page, 'deferredRelease').check();
    await solve();

    await field(page, 'canary: raise').check();
    await check(page, 'Still getting through: stranded-pages');
    await field(page, 'deferredRelease').check();
    await solve();

    await page.locator('.request-log').waitFor();
    const log = await page
      .locator('.request-log tbody tr')
      .evaluateAll((rows) => rows.map((row) => [...row.children].map((cell) => cell.textContent)));
    const bad = log.filter(([, , , tokens, status]) => status === '200' && Number(tokens) >= pool - 6);
    for (const [, id] of bad) await field(page, id).check();
    await check(page, 'you have missed a victim');
    const servedBefore = log.slice(0, log.indexOf(bad[0])).filter(([, , , , status]) => status === '200');
    for (const [, , tenant] of servedBefore) await field(page, tenant).check();
    await solve();

    await page.reload();
    await shows(page.locator('.hand-in'), '8 of 8 solved, 4 of 4 core');
    await shows(page.locator('.hand-in'), 'no proof against cheating');
    const code = await page.locator('.hand-in code').textContent();
    await button(page, 'For trainers').click();
    await button(page, 'Answer key').click();
    await field(page, 'Learner’s name').fill('team one');
    await field(page, 'Completion code').fill(code);
    await shows(page.locator('.sheet'), 'Solved 1, 2, 3, 4, 5, 6, 7, 8');
    await shows(page.locator('.sheet'), flag);
    await shows(page.locator('.sheet'), 'canary: raise, deferredRelease');
    expect(await accessibilityViolations(page)).toEqual([]);
  });

  test('Share gives a code, not a path, and the code reopens the picture', async () => {
    const page = await open('#v=1&scene=handles');
    await button(page, 'Share').click();
    const code = await field(page, 'Code').inputValue();
    expect(code).toMatch(/^kvlab#v=1&/);
    const other = await open();
    await button(other, 'Share').click();
    await field(other, 'Paste a code').fill(code);
    await button(other, 'Open').click();
    await shows(laneOf(other, 0), '16 never sent');
  });

  test('with storage blocked it says so and works, and progress moves by export and import', async () => {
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
    await field(page, 'patientProxy').check();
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
    await shows(other.locator('.hand-in'), '1 of 8 solved');
    await shows(other.locator('.hand-in'), 'Imported.');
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

  test("a trainer's own challenges load, as text, and survive a reload", async () => {
    const page = await open(WORKSHOP);
    const own = { ...standard, id: 'own', challenges: [{ ...standard.challenges[0], title: '<b>Mine</b>' }] };
    await page.locator('input[type=file]').last().setInputFiles(saved('own.json', own));
    await button(page, '1. <b>Mine</b>').waitFor();
    await page.reload();
    await shows(page.locator('.hand-in'), '0 of 1 solved');
  });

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
});

describe.each([
  [true, 'run on WebGPU'],
  [false, 'run on the CPU'],
])('the one file, with WebGPU: %s', (webgpu, words) => {
  const open = usePage({ oneFile: true, webgpu });
  test('passes its self-check', async () => {
    const page = await open('#v=1&view=trainer&sheet=check');
    await shows(page.locator('.sheet'), 'This laptop is ready');
    await shows(page.locator('.sheet'), words);
  });
});

describe('the ordinary build', () => {
  const open = usePage();
  test('works under a sub-path, and offers the one file', async () => {
    const site = sirv('dist/web', { dev: true });
    const server = createServer((request, response) => {
      if (!request.url.startsWith('/a/b/')) return response.writeHead(404).end();
      request.url = request.url.slice('/a/b'.length);
      return site(request, response);
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    try {
      const page = await open(`http://127.0.0.1:${server.address().port}/a/b/#v=1&view=trainer`);
      await shows(page.locator('.sheet'), 'A 60-minute class');
      expect(await accessibilityViolations(page)).toEqual([]);
      const [file] = await Promise.all([
        page.waitForEvent('download'),
        page.getByRole('link', { name: 'Download the one-file' }).click(),
      ]);
      expect(readFileSync(await file.path()).equals(readFileSync('dist/kv-leak-lab.html'))).toBe(true);
    } finally {
      server.closeAllConnections();
      server.close();
    }
  });
});
