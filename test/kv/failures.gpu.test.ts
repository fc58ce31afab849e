import { expect, test } from 'vitest';
import { openGpuBackend } from '../../src/kv/webgpu/backend';
import { GpuMisuseError } from '../../src/kv/webgpu/device';
import { runWithFallback } from '../../src/run/scenario';
import { planScenario } from '../../src/scenario/plan';
import { digests, gpu } from '../support/gpu';
import { builtIn, run } from '../support/scenarios';

const plan = planScenario(builtIn('leak'));

test('when the device is lost in the middle of a run, the cpu takes over and says why', async () => {
  const doomed = await openGpuBackend(navigator.gpu);
  const loseDevice = () => ({ onStep: ({ atMs }) => void (atMs > 100 && doomed.queue.gpu.device.destroy()) });
  const result = await runWithFallback(planScenario(builtIn('leak')), async () => doomed, loseDevice);
  expect(result).toMatchObject({ backend: 'cpu', backendDetail: 'the WebGPU device was lost' });
  expect(digests(result)).toEqual(digests(await run(builtIn('leak'), gpu)));
});

/** Runs on a new device, one of whose methods is replaced. */
async function runTampered(method, replace) {
  const backend = await openGpuBackend(navigator.gpu);
  const { device } = backend.queue.gpu;
  device[method] = replace(device[method].bind(device));
  return runWithFallback(plan, async () => backend);
}

test('a kernel that does not compile is our bug, and no reason to fall back', async () => {
  const run = runTampered(
    'createShaderModule',
    (create) => (module) => create({ ...module, code: `${module.code} nonsense` }),
  );
  await expect(run).rejects.toThrow(/KV Leak Lab has a bug.*WGSL/s);
});

test('so is an error that no scope catches, heard without the attribute that Safari lacks', async () => {
  const backend = await openGpuBackend(navigator.gpu);
  const { device, health } = backend.queue.gpu;
  device.createBuffer({ size: 4, usage: 0 });
  await device.queue.onSubmittedWorkDone();
  await expect.poll(() => health.failed).toBe(true);
  expect(device.onuncapturederror).toBeNull();
  await expect(health.check()).rejects.toBeInstanceOf(GpuMisuseError);
});

test('running out of memory is the machine’s doing, whatever errors follow from it', async () => {
  let pops = 0;
  // The scopes around the first buffer are popped innermost first: internal, out of memory, validation.
  const errors = [null, new GPUOutOfMemoryError('no room'), new GPUValidationError('invalid buffer')];
  const result = await runTampered('popErrorScope', (pop) => () => {
    const error = errors[pops++];
    return pop().then(() => error ?? null);
  });
  expect(result).toMatchObject({ backend: 'cpu', backendDetail: 'the GPU ran out of memory' });
});
