import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { kvlab, saved, scratch } from '../support/command';
import { layoutFaults } from '../support/layout.js';
import { SECRET, startUp } from '../support/logs';
import { accessibilityViolations, button, laneOf, shows, usePage } from '../support/page';
import { builtIn } from '../support/scenarios';

const give = (page, type, text) =>
  page.locator('textarea').evaluate(
    (box, [type, text]) => {
      const data = new DataTransfer();
      if (type === 'paste') data.setData('text/plain', text);
      else data.items.add(new File([text], 'dropped.log'));
      const options = { bubbles: true, cancelable: true, clipboardData: data, dataTransfer: data };
      box.dispatchEvent(type === 'paste' ? new ClipboardEvent(type, options) : new DragEvent(type, options));
    },
    [type, text],
  );

describe.each([false, true])('one file: %s', (oneFile) => {
  const open = usePage({ oneFile });

  test('a pasted and a dropped log are judged and simulated, and their key goes nowhere', {
    tags: oneFile ? ['slow'] : [],
  }, async () => {
    const page = await open('#v=1&view=deployment', { viewport: { width: oneFile ? 390 : 1100, height: 800 } });
    await give(page, 'paste', startUp('prefill', 2048));
    await shows(page.locator('.assessment'), '2,042 to 4,089');
    await give(page, 'drop', startUp('decode', 3072));
    await shows(page.locator('.assessment'), '2,042 to 3,065');
    await shows(page.locator('.node').first(), 'line 2: max_total_num_tokens');
    expect([await layoutFaults(page), await accessibilityViolations(page)]).toEqual([[], []]);
    const everything = () =>
      page.evaluate(() =>
        JSON.stringify([
          document.body.innerHTML,
          document.querySelector('textarea')?.value,
          location.href,
          history.state,
          localStorage,
          sessionStorage,
        ]),
      );
    expect(await everything()).not.toContain(SECRET);

    await page.evaluate(() => {
      window.lanesShown = new Set();
      const note = () => window.lanesShown.add(document.querySelector('.lane h2')?.textContent);
      new MutationObserver(note).observe(document.body, { childList: true, subtree: true });
    });
    await button(page, 'Simulate this deployment').click();
    await shows(laneOf(page, 0).locator('h2'), 'yours');
    // No other scenario's verdict stands in for it while it runs.
    expect(await page.evaluate(() => [...window.lanesShown].filter(Boolean))).toEqual(['yours']);
    await shows(laneOf(page, 0), 'Leaked');
    await shows(laneOf(page, 1), 'Rejected');
    expect(await everything()).not.toMatch(/sk-invented|dropped\.log/);
    await page.goBack();
    await page.getByLabel('Version').first().fill('0.5.22');
    await shows(page.locator('.assessment'), 'Whether anything can leak is not settled');
  });
});

describe('from files', () => {
  const open = usePage({ oneFile: true });

  test('real logs replace the example, the pool at risk is replayed, and a node can be removed', {
    tags: ['slow'],
  }, async () => {
    const page = await open('#v=1&view=deployment');
    await button(page, 'Try an invented example').click();
    await shows(page.locator('.nodes'), 'example');
    const logs = { 'large.log': ['prefill', 8192], 'small.log': ['prefill', 2048], 'decode.log': ['decode', 8192] };
    await page
      .locator('input[type=file]')
      .setInputFiles(Object.entries(logs).map(([name, sizes]) => saved(name, startUp(...sizes))));
    await shows(page.locator('.assessment'), '2,042 to 4,089');
    expect(await page.locator('.nodes').textContent()).not.toContain('example');
    await button(page, 'Who would have been hit? →').click();
    expect(await page.getByLabel('Prefill pool').inputValue()).toBe('2,048');
    await button(page, 'Are we exposed? →').click();
    await button(page, 'Remove small.log').click();
    await shows(page.locator('.assessment'), 'Cannot tell');
  });

  test('check --report has the verdict, the fleet and its run, with no key, and names as text', async () => {
    const files = [saved('<img>.log', startUp('prefill', 2048))];
    for (const index of [1, 2, 3]) files.push(saved(`decode-${index}.log`, startUp('decode', 8192)));
    await kvlab(['check', ...files, '--engine-version', '0.5.18', '--report', 'check.html']);
    const page = await open(`file://${join(scratch, 'check.html')}`);
    expect(await page.locator('body').textContent()).toMatch(
      /At risk.*3 x decode.*<img>\.log.*--context-length 2048.*exposed/is,
    );
    expect(await page.content()).not.toContain(SECRET);
    expect(await page.locator('script, img').count()).toBe(0);
  });

  test('run --report is one printed page even at its fullest, with users’ text as text', async () => {
    const scenario = builtIn('leak');
    scenario.title = '<script>alert(1)</script>';
    scenario.description = 'A long description. '.repeat(100);
    scenario.requests[1].prompt = scenario.requests[1].prompt.replaceAll('Payments', '<img>');
    scenario.lanes = Array.from({ length: 8 }, (_, index) => ({ ...scenario.lanes[index % 2], name: `lane ${index}` }));
    const { stdout } = await kvlab([
      'run',
      saved('my file.json', scenario),
      '--backend',
      'cpu',
      '--json',
      '--report',
      'report.html',
    ]);
    const page = await open(`file://${join(scratch, 'report.html')}`);
    const text = await page.locator('body').textContent();
    for (const part of [
      scenario.title,
      'This is a simulation',
      '2 of 2',
      'HTTP 400',
      "my file.json' --report",
      JSON.parse(stdout).lanes[1].digest,
    ])
      expect(text).toContain(part);
    expect((await page.locator('mark').allTextContents()).join('')).toContain('<img> runbook');
    expect(await page.locator('script, img').count()).toBe(0);
    for (const format of ['A4', 'Letter'])
      expect(String(await page.pdf({ format })).match(/\/Type \/Page\b/g)).toHaveLength(1);
  });
});

describe('cards', () => {
  const open = usePage();

  test('nodes that were told different things do not share one, and a router gets none', async () => {
    const page = await open('#v=1&view=deployment');
    await give(page, 'paste', 'INFO smg::server: Starting router on 127.0.0.1:30000\n');
    await shows(page.locator('.assessment'), 'This is the router');
    expect(await page.locator('.node').count()).toBe(0);
    await give(page, 'paste', startUp('prefill', 2048));
    await page.getByLabel('Version').fill('0.5.21');
    await give(page, 'drop', startUp('prefill', 2048));
    await shows(page.locator('.node').nth(1), '1 x prefill');
    expect(await page.getByLabel('Version').evaluateAll((all) => all.map(({ value }) => value))).toEqual([
      '0.5.21',
      '',
    ]);
  });
});
