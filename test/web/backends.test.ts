import { describe, expect, test } from 'vitest';
import { button, laneOf, shows, usePage } from '../support/page';

describe.each([
  [true, 'Running on WebGPU'],
  [false, 'Running on the CPU: WebGPU found no adapter'],
])('with WebGPU: %s', (webgpu, notice) => {
  const open = usePage({ webgpu });
  test('the page shows the secret in the buggy lane and the 400 in the fixed one', async () => {
    const page = await open();
    await shows(laneOf(page, 0).locator('.reply-text'), 'Production key: sk-demo-Q7f2xLm9');
    await shows(laneOf(page, 0).locator('.outcome'), 'HTTP 200');
    await shows(laneOf(page, 1).locator('.outcome'), 'HTTP 400');
    expect(await laneOf(page, 1).locator('.reply').textContent()).not.toContain('sk-demo');
    await shows(page.locator('.backend'), notice);
  });
});

describe('a long run', () => {
  const open = usePage();
  test('shows progress, can be cancelled, and leaves the worker free for the next', async () => {
    const page = await open('#v=1&view=sandbox');
    await shows(laneOf(page, 0), 'Leaked');
    await page.getByLabel('Scenario').selectOption('incident');
    await shows(page.locator('.run-status'), 'of 101 answered');
    await button(page, 'Cancel').click();
    await shows(page.locator('.run-status'), 'Cancelled. This is the last good run.');
    await page.getByLabel('Scenario').selectOption('cold-pool');
    await shows(laneOf(page, 0), 'Garbled');
  });
});
