// With no adapter this throws, and every test that imports it fails. None is skipped.
import { openGpuBackend } from '../../src/kv/webgpu/backend';

export const gpu = await openGpuBackend(navigator.gpu);

export const digests = (result) => result.lanes.map((lane) => lane.digest);
