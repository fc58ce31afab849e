import { describe, expect, test } from 'vitest';
import { accessibilityViolations, button, patchWorker, usePage } from '../support/page';

async function measured(page) {
  await button(page, 'Settings').click();
  await button(page, 'Measure this machine').click();
  return page.locator('.measure pre').textContent({ timeout: 300_000 });
}

describe('with WebGPU', { tags: ['slow'] }, () => {
  const open = usePage({ webgpu: true });

  test('it names the adapter, finds its results equal to the CPU’s, and copies the figures', async () => {
    const page = await open('', { permissions: ['clipboard-read', 'clipboard-write'] });
    const text = await measured(page);
    const threads = Math.min(16, await page.evaluate(() => navigator.hardwareConcurrency));
    expect(text).toMatch(/^Adapter +\S.*\nResults equal the CPU’s +yes/);
    expect(text).toMatch(
      /\nAttention +[\d.,]+ GB\/s, \d+% of the rate of reading\nMatrix product, decode +[\d.,]+ GB\/s, \d+%/,
    );
    expect(text).toContain(`CPU, ${threads} thread`);
    await button(page, 'Copy results').click();
    await expect.poll(() => page.evaluate(() => navigator.clipboard.readText())).toContain(text);
    expect(await accessibilityViolations(page)).toEqual([]);
  });

  test('it says so when a kernel is wrong', async () => {
    const page = await open();
    await patchWorker(page, () => {
      const { createShaderModule } = GPUDevice.prototype;
      GPUDevice.prototype.createShaderModule = function ({ label, code }) {
        return createShaderModule.call(this, { label, code: code.replace('sums * scale', 'sums * scale * 1.01') });
      };
    });
    expect(await measured(page)).toContain('NO, for the transformer');
    expect(await page.getByRole('alert').textContent()).toContain('Choose the CPU');
  });
});

describe('from the one file, with no WebGPU', { tags: ['slow'] }, () => {
  const open = usePage({ oneFile: true });

  test('it says why, and measures one thread', async () => {
    expect(await measured(await open())).toMatch(/^WebGPU +not measured: .*adapter\nCPU, 1 thread +prefill \d/);
  });
});
