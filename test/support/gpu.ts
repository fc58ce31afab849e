// With no adapter this throws, and every test that imports it fails. None is skipped.
import { openGpuBackend } from '../../src/kv/webgpu/backend';

/** Whatever the adapter is, it gets the kernels that are shaped for a real GPU, or those for a software adapter. */
export async function openAs(kind) {
  const backend = await openGpuBackend(navigator.gpu);
  backend.queue.gpu.isSoftware = kind === 'software';
  return backend;
}

export const gpu = await openAs('hardware');

export const digests = (result) => result.lanes.map((lane) => lane.digest);
