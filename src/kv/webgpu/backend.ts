import type { StoreLayout } from '../layout';
import { planeBytes } from '../layout';
import type { Backend } from '../store';
import { GpuUnavailableError } from '../store';
import { Gpu } from './device';
import { GpuQueue } from './queue';
import { GpuStore } from './store';

export interface GpuBackend extends Backend {
  detail: string;
  queue: GpuQueue;
  /** It runs on the CPU. */
  isSoftware: boolean;
}

/** Every way that the machine can fail us, now or later, is a `GpuUnavailableError` with its own reason. */
export async function openGpuBackend(api: GPU | undefined): Promise<GpuBackend> {
  if (!api) throw new GpuUnavailableError('this browser offers no WebGPU here');
  const adapter = await explained('WebGPU gave no adapter', api.requestAdapter());
  if (!adapter) throw new GpuUnavailableError('WebGPU found no adapter');
  const device = await explained('the WebGPU adapter gave no device', adapter.requestDevice());
  const queue = new GpuQueue(new Gpu(device));
  const info: GPUAdapterInfo | undefined = adapter.info;
  const name = [info?.vendor, info?.architecture].filter(Boolean).join(' ') || 'unnamed adapter';
  const isSoftware = info?.isFallbackAdapter ?? false;
  return {
    name: 'webgpu',
    detail: isSoftware ? `${name}, a software adapter` : name,
    queue,
    isSoftware,
    sharingWaits: (run) => queue.sharingWaits(run),
    createStore(layout) {
      checkBindingLimit(device, layout);
      return new GpuStore(queue, layout);
    },
  };
}

function checkBindingLimit(device: GPUDevice, layout: StoreLayout): void {
  const limitBytes = device.limits.maxStorageBufferBindingSize;
  const large = layout.workers.find(({ id }) =>
    layout.planes.some(({ name }) => planeBytes(layout, id, name) > limitBytes),
  );
  if (large) throw new GpuUnavailableError(`the ${large.id} pool is over this adapter's limit of ${limitBytes} bytes`);
}

async function explained<T>(reason: string, attempt: Promise<T>): Promise<T> {
  try {
    return await attempt;
  } catch (error) {
    throw new GpuUnavailableError(`${reason}: ${error instanceof Error ? error.message : error}`);
  }
}
