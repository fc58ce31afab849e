import { describe, expect, test } from 'vitest';
import { button, computeOn, eventually, laneOf, patchWorker, shows, usePage } from '../support/page';

const STAGE = '#v=1&scene=outcome';

describe.each([
  [true, 'Running on WebGPU'],
  [false, 'Running on the CPU: WebGPU found no adapter'],
])('with WebGPU: %s', (webgpu, notice) => {
  const open = usePage({ webgpu });
  test('the page shows the secret in the buggy lane and the 400 in the fixed one', async () => {
    const page = await open(STAGE);
    await shows(laneOf(page, 0).locator('.reply-text'), 'Production key: sk-demo-Q7f2xLm9');
    await shows(laneOf(page, 0).locator('.outcome'), 'HTTP 200');
    await shows(laneOf(page, 1).locator('.outcome'), 'HTTP 400');
    expect(await laneOf(page, 1).locator('.reply').textContent()).not.toContain('sk-demo');
    await shows(page.locator('.backend'), notice);
  });
});

describe('with WebGPU at hand', () => {
  const open = usePage({ webgpu: true });

  test('Settings chooses the CPU, which lasts through a reload, and then WebGPU', { tags: ['slow'] }, async () => {
    const page = await open(STAGE);
    await shows(page.locator('.backend'), 'Running on WebGPU');
    await computeOn(page, 'CPU');
    await shows(page.locator('.backend'), 'Running on the CPU: you chose it');
    await page.reload();
    await shows(page.locator('.backend'), 'Running on the CPU: you chose it');
    await computeOn(page, 'WebGPU');
    await shows(page.locator('.backend'), 'Running on WebGPU');
  });

  test('where read-backs come on a timer, as in Firefox, the CPU runs it and says why, unless told not to', {
    tags: ['slow'],
  }, async () => {
    const page = await open(STAGE);
    await patchWorker(page, () => {
      const { mapAsync } = GPUBuffer.prototype;
      GPUBuffer.prototype.mapAsync = function (...args) {
        return mapAsync.apply(this, args).then(() => new Promise((tick) => setTimeout(tick, 100)));
      };
    });
    await eventually(() => page.locator('.backend').textContent()).toMatch(/on the CPU: WebGPU takes \d+ ms/);
    await computeOn(page, 'WebGPU');
    await shows(page.locator('.backend'), 'Running on WebGPU');
  });

  test('an error of ours is shown as a bug, and the CPU is still there to choose', { tags: ['slow'] }, async () => {
    const page = await open(STAGE);
    await patchWorker(page, () => {
      GPUComputePassEncoder.prototype.setBindGroup = () => undefined;
    });
    await shows(page.getByRole('alert'), 'KV Leak Lab has a bug');
    await computeOn(page, 'CPU');
    await shows(laneOf(page, 0).locator('.reply-text'), 'sk-demo-Q7f2xLm9');
  });
});

describe('a long run', () => {
  const open = usePage();
  test('shows progress, can be cancelled, and leaves the worker free for the next', { tags: ['slow'] }, async () => {
    const page = await open('#v=1&view=sandbox');
    await shows(laneOf(page, 0), 'Leaked');
    await page.getByLabel('Scenario').selectOption('incident');
    await shows(page.locator('.run-status'), 'of 404 answered');
    await button(page, 'Cancel').click();
    await shows(page.locator('.run-status'), 'Cancelled. This is the last good run.');
    await page.getByLabel('Scenario').selectOption('cold-pool');
    await shows(laneOf(page, 0), 'Garbled');
  });
});
