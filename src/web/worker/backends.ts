import { remembered } from '../../base/collections';
import { cpuBackend } from '../../kv/host/store';
import { type Backend, GpuUnavailableError } from '../../kv/store';
import { type GpuBackend, openGpuBackend, requirePromptAnswers } from '../../kv/webgpu/backend';
import type { Model } from '../../models/model';
import type { ComputeChoice } from './recording';

let opened: Promise<GpuBackend> | undefined;
const timed = new WeakMap<GpuBackend, Promise<void>>();

/** Keeps one device for as long as it works. A failed one needs a new adapter. */
export async function openGpu(): Promise<GpuBackend> {
  if (opened && (await opened).queue.gpu.health.failed) opened = undefined;
  opened ??= openGpuBackend(navigator.gpu);
  return opened;
}

/** Throws a `GpuUnavailableError` where the CPU should take over. */
export async function backendFor(choice: ComputeChoice, { trained }: Model): Promise<Backend> {
  if (choice === 'cpu') return { ...cpuBackend, detail: 'you chose it' };
  const gpu = await openGpu();
  if (choice === 'webgpu') return gpu;
  // A lane of a trained model takes minutes there.
  if (trained && gpu.isSoftware) throw new GpuUnavailableError(`quicker than WebGPU on ${gpu.detail}`);
  await remembered(timed, gpu, () => requirePromptAnswers(gpu));
  return gpu;
}
