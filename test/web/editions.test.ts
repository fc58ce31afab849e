import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import sirv from 'sirv';
import { describe, expect, test } from 'vitest';
import starter from '../../public/workshop/starter.json';
import { saved } from '../support/command';
import { accessibilityViolations, button, field, lessonOf, shows, usePage } from '../support/page';
import { learnersEdition } from '../support/workshop';

describe('the one file', () => {
  const open = usePage({ oneFile: true });

  test('Share gives a code, not a path, and the code reopens the picture', { tags: ['slow'] }, async () => {
    const page = await open('#v=1&scene=handles');
    await button(page, 'Share').click();
    const code = await field(page, 'Code').inputValue();
    expect(code).toMatch(/^kvlab#v=1&/);
    const other = await open();
    await button(other, 'Share').click();
    await field(other, 'Paste a code').fill(code);
    await button(other, 'Open').click();
    await shows(lessonOf(other), 'received 1');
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
  test('works under a sub-path, and offers the one file and a learners’ edition', { tags: ['slow'] }, async () => {
    const site = sirv('dist/web', { dev: true });
    const server = createServer((request, response) => {
      if (!request.url.startsWith('/a/b/')) return response.writeHead(404).end();
      request.url = request.url.slice('/a/b'.length);
      return site(request, response);
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    try {
      const page = await open(`http://127.0.0.1:${server.address().port}/a/b/#v=1&view=trainer`);
      await shows(page.locator('.sheet'), 'A 90-minute class');
      expect(await accessibilityViolations(page)).toEqual([]);
      const [file] = await Promise.all([
        page.waitForEvent('download'),
        page.getByRole('link', { name: 'Download the one-file' }).click(),
      ]);
      expect(readFileSync(await file.path()).equals(readFileSync('dist/kv-leak-lab.html'))).toBe(true);

      const own = { ...starter, title: '</script><img src=x onerror="throw 1"> $& <!--' };
      await button(page, 'Set up').click();
      await field(page, 'Class code').fill('"><b>elm');
      await page.locator('input[type=file]').setInputFiles(saved('own.json', own));
      await shows(page.locator('.sheet'), own.title);
      await page.getByLabel('Include the hints').uncheck();
      const learner = await open(await learnersEdition(page), { offline: true });
      await shows(learner.locator('h1'), own.title);
      await shows(learner.locator('.setup'), 'class "><b>elm');
      await button(learner, "1. Read the bank's key").click();
      expect(await learner.locator('.brief .row button').allTextContents()).toEqual([
        '← All challenges',
        'Check',
        'Reset',
      ]);
    } finally {
      server.closeAllConnections();
      server.close();
    }
  });
});
