// Playwright drives only its own build of Firefox. Puppeteer drives the one that users have.
import { launch } from 'puppeteer-core';
import { expect, onTestFinished, test } from 'vitest';
import { findFirefox } from '../support/browser.js';
import { servePage } from '../support/command';
import { layoutFaults } from '../support/layout.js';
import { eventually } from '../support/page';
import { INCIDENT_STEPS, lanesIn } from '../support/steps';

const executablePath = findFirefox();

test('the story runs in Firefox', { tags: ['slow'] }, async ({ skip }) => {
  if (!executablePath) {
    console.warn('NOT TESTED: the story in Firefox, as none is on the PATH.');
    skip();
  }
  const server = await servePage();
  onTestFinished(() => server.stop());
  const browser = await launch({
    browser: 'firefox',
    executablePath,
    timeout: 90_000,
    defaultViewport: { width: 1366, height: 768 },
    extraPrefsFirefox: { 'ui.prefersReducedMotion': 1, 'network.dns.disabled': true },
  });
  onTestFinished(() => browser.close());
  const page = await browser.newPage();
  const errors = [];
  page.on('pageerror', (error) => errors.push(error.message));
  await page.goto(server.url);
  await page.locator('.ways-in .primary').click();
  const textsOf = (selector) => page.$$eval(selector, (nodes) => nodes.map((node) => node.textContent));
  for (const [scene, ...words] of INCIDENT_STEPS) {
    await eventually(() => textsOf(lanesIn(scene))).toEqual(words.map((each) => expect.stringContaining(each)));
    if (scene === 'scale') await page.waitForSelector('.pool-canvas[data-zoom]');
    expect([scene, await layoutFaults(page, true), errors]).toEqual([scene, [], []]);
    await page.click('.turns .primary');
  }
  await eventually(() => textsOf('.record')).toEqual([expect.stringContaining('155 responses')]);
});
