import { describe, expect, test } from 'vitest';
import { layoutFaults } from '../support/layout.js';
import { accessibilityViolations, button, eventually, field, laneOf, shows, usePage } from '../support/page';
import { check, WORKSHOP } from '../support/workshop';

describe('from the one file, offline, with no WebGPU', () => {
  const open = usePage({ oneFile: true });

  test('a learner solves every challenge from what is on screen, and a wrong answer to each gets a reason', async () => {
    const page = await open(WORKSHOP);
    await field(page, 'Class code').fill('maple 7');
    await field(page, 'Your name').fill('Team One');
    expect(await accessibilityViolations(page)).toEqual([]);
    await button(page, '1. Make it leak').click();
    const poolOnShow = async () =>
      Number((await laneOf(page, 0).locator('.prefill .size').first().textContent()).match(/(\d+) tokens/)[1]);
    const pool = await poolOnShow();
    const set = (label, value) => page.getByLabel(label).first().fill(String(value));
    const solve = async () => {
      await check(page, '✓ Solved');
      expect([await layoutFaults(page), await accessibilityViolations(page)]).toEqual([[], []]);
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
    await eventually(() => laneOf(page, 0).locator('.reply').textContent()).toMatch(/(Leaked|Exposed).*airline asked/);
    await solve();

    await page.getByLabel('canary: raise').check();
    await check(page, 'was caught, with a 500');
    await page.getByLabel('Deferred release deferredRelease').check();
    await solve();

    await page.getByLabel('canary: raise').check();
    await check(page, 'Still getting through: stranded-pages');
    await page.getByLabel('Deferred release deferredRelease').check();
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
    await shows(page.locator('.sheet'), '(canary: raise), Deferred release (deferredRelease)');
    expect(await accessibilityViolations(page)).toEqual([]);
  });
});
