import { pathToFileURL } from 'node:url';
import axe from 'axe-core';
import { chromium } from 'playwright';
import { afterAll, afterEach, beforeAll, expect } from 'vitest';
import { HUB_URL } from '../../src/models/hub/request';
import { findBrowser, QUIET_FLAGS, WEBGPU_FLAGS } from './browser.js';
import { servePage } from './command';

/** Serves the built page to real Chromium. Every test also fails on a page error or a request to another host. */
export function usePage({ webgpu = false, oneFile = false, flags = [] } = {}) {
  const shared = { server: undefined, browser: undefined, contexts: [], faults: [] };
  beforeAll(async () => {
    shared.server = oneFile ? { url: pathToFileURL('dist/kv-leak-lab.html').href, stop() {} } : await servePage();
    shared.browser = await chromium.launch({
      executablePath: findBrowser(),
      args: [...(webgpu ? WEBGPU_FLAGS : QUIET_FLAGS), ...flags],
    });
  });
  afterEach(async () => {
    for (const context of shared.contexts.splice(0)) await context.close();
    expect(shared.faults.splice(0)).toEqual([]);
  });
  afterAll(async () => {
    await shared.browser?.close();
    shared.server?.stop();
  });
  return async (fragment = '', { hub, ...options } = {}) => {
    const context = await shared.browser.newContext({
      viewport: { width: 1366, height: 768 },
      reducedMotion: 'reduce',
      offline: oneFile,
      ...options,
    });
    shared.contexts.push(context);
    const address = new URL(fragment, shared.server.url);
    // With a `hub`, what the page asks of Hugging Face is answered by that, and goes no further.
    if (hub) {
      await context.route(`${HUB_URL}/**`, async (route) =>
        route.fulfill({ response: await route.fetch({ url: route.request().url().replace(HUB_URL, hub.url) }) }),
      );
    }
    context.on('request', (request) => {
      if (hub && request.url().startsWith(HUB_URL)) return;
      if (!request.url().startsWith('blob:') && new URL(request.url()).host !== address.host)
        shared.faults.push(request.url());
    });
    const page = await context.newPage();
    page.setDefaultTimeout(40_000);
    page.on('pageerror', (error) => shared.faults.push(error.message));
    await page.goto(address.href);
    return page;
  };
}

export const button = (page, name) => page.getByRole('button', { name, exact: true });
export const field = (page, label) => page.getByLabel(label, { exact: true });
export const laneOf = (page, column) => page.locator('.lane').nth(column);
export const lessonOf = (page, column = 0) => page.locator('.lesson-lane').nth(column);
export const eventually = (read) => expect.poll(read, { timeout: 40_000 });
export const shows = (locator, text) => eventually(() => locator.textContent()).toContain(text);

export async function download(page, name) {
  const [file] = await Promise.all([page.waitForEvent('download'), button(page, name).click()]);
  return file.path();
}

export async function sharedLink(page) {
  await button(page, 'Share').click();
  return field(page, 'Link').inputValue();
}

export async function computeOn(page, name) {
  await button(page, 'Settings').click();
  await field(page, 'Compute on').selectOption(name);
  await page.keyboard.press('Escape');
}

/** Reloads the page with some code run first in its worker. */
export async function patchWorker(page, patch) {
  await page.context().route('**/lab-*.js', async (route) => {
    const response = await route.fetch();
    await route.fulfill({ response, body: `(${patch})();${await response.text()}` });
  });
  await page.reload();
}

/** As pasting a link into an open tab does. */
export const follow = (page, fragment) => page.evaluate((hash) => location.assign(hash), fragment);

export async function accessibilityViolations(page) {
  if (!(await page.evaluate(() => 'axe' in window))) await page.evaluate(axe.source);
  // Otherwise axe also describes every node that passes.
  const { violations } = await page.evaluate(() => window.axe.run({ resultTypes: ['violations'] }));
  return violations.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html.slice(0, 150)}`));
}

/** `files` has each one's text by its name. */
export const drop = (page, files) =>
  page.evaluate((files) => {
    const dataTransfer = new DataTransfer();
    for (const [name, text] of Object.entries(files)) dataTransfer.items.add(new File([text], name));
    dispatchEvent(new DragEvent('drop', { dataTransfer }));
  }, files);
