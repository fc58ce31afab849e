import { KEY_BYTES } from '../../models/copy/constants';
import { type PoolSizes, poolPages } from '../../protocol/config';
import { SIDES } from '../../protocol/pages';
import { type Backend, type BytePools, GpuUnavailableError } from '../pools';
import { compileKernels, type Kernels } from './kernels';
import { GpuPools } from './pools';
import { GpuQueue } from './queue';

export interface GpuBackend extends Backend<BytePools> {
  device: GPUDevice;
}

/** Every way that this can fail, now or later, is a `GpuUnavailableError` with its own reason. */
export async function openGpuBackend(gpu: GPU | undefined): Promise<GpuBackend> {
  if (!gpu) throw new GpuUnavailableError('this browser offers no WebGPU here');
  const adapter = await explained('WebGPU gave no adapter', gpu.requestAdapter());
  if (!adapter) throw new GpuUnavailableError('WebGPU found no adapter');
  const device = await explained('the WebGPU adapter gave no device', adapter.requestDevice());

  let failure: string | undefined;
  void device.lost.then(() => {
    failure ??= 'the WebGPU device was lost';
  });
  device.onuncapturederror = (event) => {
    failure ??= `WebGPU reported an error: ${event.error.message}`;
  };
  const kernelsByPageSize = new Map<number, Promise<Kernels>>();

  return {
    name: 'webgpu',
    detail: describeAdapter(adapter.info),
    device,
    async createPools(sizes) {
      if (failure) throw new GpuUnavailableError(failure);
      checkBindingLimit(device, sizes);
      const compiling = kernelsByPageSize.get(sizes.pageTokens) ?? compileKernels(device, sizes.pageTokens);
      kernelsByPageSize.set(sizes.pageTokens, compiling);
      const kernels = await explained('WebGPU could not compile the kernels', compiling);
      return new GpuPools(new GpuQueue(device, () => failure), kernels, sizes);
    },
  };
}

function checkBindingLimit(device: GPUDevice, sizes: PoolSizes): void {
  const limitBytes = device.limits.maxStorageBufferBindingSize;
  const side = SIDES.find((candidate) => poolPages(sizes, candidate) * sizes.pageTokens * KEY_BYTES > limitBytes);
  if (side) throw new GpuUnavailableError(`the ${side} pool is over this adapter's limit of ${limitBytes} bytes`);
}

function describeAdapter(info: GPUAdapterInfo | undefined): string {
  const name = [info?.vendor, info?.architecture].filter(Boolean).join(' ') || 'unnamed adapter';
  return info?.isFallbackAdapter ? `${name}, a software adapter` : name;
}

async function explained<T>(reason: string, attempt: Promise<T>): Promise<T> {
  try {
    return await attempt;
  } catch (error) {
    throw new GpuUnavailableError(`${reason}: ${error instanceof Error ? error.message : error}`);
  }
}
