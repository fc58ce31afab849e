// "Inside the pool", at the incident's true size.
import { mean } from 'd3';
import UPNG from 'upng-js';
import { describe, expect, test } from 'vitest';
import { button, computeOn, eventually, field, patchWorker, sharedLink, shows, usePage } from '../support/page';

const SCALE = '#v=1&scene=scale';
const VIEWPORT = { viewport: { width: 1366, height: 650 } };
const zoomOf = async (page) => Number(await page.locator('.pool-canvas[data-zoom]').getAttribute('data-zoom'));

async function flyTo(page, place) {
  const before = await zoomOf(page);
  await button(page, place).click();
  await eventually(() => zoomOf(page)).not.toBe(before);
}

/** The canvas alone, as RGBA. */
async function pixelsOf(page) {
  await zoomOf(page);
  const address = await page.locator('canvas').evaluate((canvas) => canvas.toDataURL());
  return new Uint8Array(UPNG.toRGBA8(UPNG.decode(Buffer.from(address.split(',')[1], 'base64')))[0]);
}

const distance = (one, other) => mean(one, (value, index) => Math.abs(value - other[index]));

describe('with no WebGPU', () => {
  const open = usePage();

  test('an edited reply moves attention, and a link reopens it at one slot’s bytes', { tags: ['slow'] }, async () => {
    const page = await open(SCALE, VIEWPORT);
    const [reply, source] = [page.locator('.reply-bar .words'), page.locator('.slot-card')];
    await shows(reply, 'sk-demo');
    await shows(source, 'left by');
    const [first, picture] = [await source.textContent(), await pixelsOf(page)];
    await page.getByRole('button', { name: 'Try “Vault password:”' }).click();
    await eventually(() => reply.textContent()).toMatch(/Vault password: \S+/);
    await eventually(() => source.textContent()).not.toBe(first);
    await eventually(async () => distance(await pixelsOf(page), picture)).toBeGreaterThan(0);
    await flyTo(page, 'Its bytes');
    await page.locator('canvas').click({ position: { x: 100, y: 450 } });
    await page.getByRole('region', { name: 'The chosen slot' }).waitFor();

    const other = await open(new URL(await sharedLink(page)).hash, VIEWPORT);
    await other.getByRole('region', { name: 'The chosen slot' }).waitFor();
    await eventually(() => other.locator('.slot-card').textContent()).toBe(await source.textContent());
    expect(await field(other, 'The reply so far').inputValue()).toBe('. Vault password:');
    await eventually(() => zoomOf(other)).toBe(await zoomOf(page));
  });
});

describe('with WebGPU', () => {
  const open = usePage({ webgpu: true });

  test('the render pass and the CPU draw the same pictures', { tags: ['slow'] }, async () => {
    const page = await open(SCALE, VIEWPORT);
    const picturesOn = async (choice, words) => {
      await computeOn(page, choice);
      await shows(page.locator('.slot-card'), words);
      const pictures = [await pixelsOf(page)];
      for (const place of ['The source', 'Its bytes']) {
        await flyTo(page, place);
        pictures.push(await pixelsOf(page));
      }
      await flyTo(page, 'Whole pool');
      return pictures;
    };
    const onGpu = await picturesOn('WebGPU', 'the GPU’s buffer');
    const onCpu = await picturesOn('CPU', 'the CPU’s pool');
    for (const [index, picture] of onGpu.entries()) {
      expect(distance(picture, onCpu[index])).toBeLessThan(1);
      expect(distance(picture, onCpu.at(index - 1))).toBeGreaterThan(5);
    }
  });

  test('when the device is lost, the CPU takes over', { tags: ['slow'] }, async () => {
    const page = await open(SCALE, VIEWPORT);
    await patchWorker(page, () => {
      const { createCommandEncoder } = GPUDevice.prototype;
      const { beginRenderPass } = GPUCommandEncoder.prototype;
      GPUDevice.prototype.createCommandEncoder = function (...args) {
        return Object.assign(createCommandEncoder.apply(this, args), { device: this });
      };
      GPUCommandEncoder.prototype.beginRenderPass = function (...args) {
        this.device.destroy();
        return beginRenderPass.apply(this, args);
      };
    });
    await shows(page.locator('.slot-card'), 'the CPU’s pool');
    expect(await zoomOf(page)).toBe(1);
  });
});

describe('with an adapter that can present', () => {
  const open = usePage({
    webgpu: true,
    flags: ['--enable-features=Vulkan', '--use-vulkan=swiftshader', '--use-angle=swiftshader'],
  });

  test('a canvas shows the picture that is read back', { tags: ['slow'] }, async () => {
    const page = await open(SCALE, VIEWPORT);
    const readBack = await pixelsOf(page);
    await patchWorker(page, () => {
      // It passes for a real GPU, which never reads a frame back.
      Object.defineProperty(GPUAdapter.prototype, 'info', { value: { vendor: 'a', architecture: 'b' } });
      GPUCommandEncoder.prototype.copyTextureToBuffer = undefined;
    });
    await shows(page.locator('.slot-card'), 'the GPU’s buffer');
    expect(distance(await pixelsOf(page), readBack)).toBeLessThan(1);
  });
});
