import { readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { fleetOf } from '../../src/tools/replay/fleet';
import { deploymentIn, NO_SETUP, sizesShown, withSizes } from '../../src/web/views/your-deployment/replay-setup';
import { layoutFaults } from '../support/layout.js';
import { SECRET } from '../support/logs';
import { accessibilityViolations, button, download, drop, shows, usePage } from '../support/page';
import { mixedFleet } from '../support/traces';

test('the whole fleet is replayed, and typing starts from the pool at risk', () => {
  const fleet = fleetOf(mixedFleet());
  expect(deploymentIn(NO_SETUP, fleet)).toEqual({ fleet });
  const typed = withSizes(NO_SETUP, { ...sizesShown(NO_SETUP, fleet), contextTokens: '3,000' });
  expect(deploymentIn(typed, fleet).sizes).toMatchObject({ contextTokens: 3000, prefillPoolTokens: 2048 });
});

describe('the site', () => {
  const open = usePage();

  test('files are previewed, asked about and replayed together, and nothing outlives its file', {
    tags: ['slow'],
  }, async () => {
    const page = await open('#v=1&view=deployment&tool=replay', { viewport: { width: 390, height: 800 } });
    const [result, alert] = [page.locator('.replayed'), page.getByRole('alert')];
    await button(page, 'Try an invented example').click();
    await shows(result, 'With the bug');
    await drop(page, {
      'a.csv': `time,firm,prompt_tokens,output_tokens,api_key\n0,acme,100,8,${SECRET}`,
      'b.csv': 'time,firm,prompt_tokens,output_tokens\n5,birch,140,8',
    });
    await shows(alert, 'Set “Time unit”');
    await shows(page.locator('.first-rows'), 'acme');
    expect([await page.getByLabel('Prefill pool').inputValue(), await result.count()]).toEqual(['', 0]);
    for (const [size, tokens] of Object.entries({
      Context: '192',
      'Prefill pool': '128',
      'Decode pool': '192',
      Page: '8',
    }))
      await page.getByLabel(`${size}, in tokens`).fill(tokens);
    await page.getByLabel('Time unit').selectOption('s');
    await page.getByLabel('Tenant column').selectOption({ label: 'firm' });
    await shows(page.locator('.exposures'), 'b.csv:20:00:05birch1401 request of acme');
    expect(await page.content()).not.toContain(SECRET);
    expect([await layoutFaults(page), await accessibilityViolations(page)]).toEqual([[], []]);

    // Long enough to be under way when the view is left.
    const rows = Array.from({ length: 100_000 }, (_, index) => `${index},9,9`);
    await drop(page, { 'long.csv': ['time_ms,prompt_tokens,output_tokens', ...rows].join('\n') });
    await button(page, 'Cancel').waitFor();
    expect(await page.getByLabel('Time unit').inputValue()).toBe('');
    await button(page, 'Are we exposed? →').click();
    await button(page, 'Who would have been hit? →').click();
    await shows(page.locator('.trace'), 'long.csv');
    expect(await result.count()).toBe(0);
  });
});

describe('the one-file edition', () => {
  const open = usePage({ oneFile: true });

  test('a trace is replayed, drawn and downloaded, and a bad row is named', async () => {
    const page = await open('#v=1&view=deployment&tool=replay');
    await button(page, 'Try an invented example').click();
    await shows(page.locator('.replayed'), 'With the bug');
    expect(await page.locator('path.exposed').getAttribute('d')).toMatch(/^M\d/);
    expect(readFileSync(await download(page, 'Download all as CSV'), 'utf8')).toMatch(/\nbuggy,\d+,,law-firm,/);
    await page.getByLabel('Prefill pool').fill('131,072');
    await button(page, 'Replay').click();
    await shows(page.locator('.replayed'), 'No response would');
    await drop(page, { 'bad.csv': 'time_s,prompt_tokens,output_tokens\n0,1,1\n1,many,1' });
    await shows(page.getByRole('alert'), 'bad.csv: Line 3');
  });

  test('gzipped logs are checked, and a gzipped trace in windows-1252 keeps its tenants apart', async () => {
    const page = await open('#v=1&view=deployment');
    const choose = (files) => page.locator('input[type=file][multiple]').setInputFiles(files);
    await choose(['test/cases/gzip/p0.log.gz', 'test/cases/gzip/d0.log.gz']);
    await shows(page.locator('main'), '77,056');
    await button(page, 'Who would have been hit? →').click();
    const text = 'time_s,tenant,prompt_tokens,output_tokens\n0,Müller,9,9\n1,Möller,9,9';
    await choose({ name: 'trace.csv.gz', mimeType: 'application/gzip', buffer: gzipSync(Buffer.from(text, 'latin1')) });
    await shows(page.locator('.first-rows'), 'Möller');
  });
});
