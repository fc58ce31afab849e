import { planeBytes, type StoreLayout } from '../layout';
import { type Backend, GpuUnavailableError } from '../store';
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
  const adapter = await explained(
    'WebGPU gave no adapter',
    api.requestAdapter({ powerPreference: 'high-performance' }),
  );
  if (!adapter) throw new GpuUnavailableError('WebGPU found no adapter');
  // A device gets the smallest limits that WebGPU allows unless it asks for its adapter's.
  const { maxStorageBufferBindingSize, maxBufferSize } = adapter.limits;
  const requiredLimits = { maxStorageBufferBindingSize, maxBufferSize };
  const device = await explained('the WebGPU adapter gave no device', adapter.requestDevice({ requiredLimits }));
  const info: GPUAdapterInfo | undefined = adapter.info;
  const name = [info?.vendor, info?.architecture].filter(Boolean).join(' ') || 'unnamed adapter';
  const isSoftware = info?.isFallbackAdapter ?? false;
  const queue = new GpuQueue(new Gpu(device, isSoftware));
  return {
    name: 'webgpu',
    detail: isSoftware ? `${name}, a software adapter` : name,
    queue,
    isSoftware,
    sharingWaits: (run) => queue.sharingWaits(run),
    createStore(layout) {
      checkBindingLimit(queue.gpu.largestBindingBytes, layout);
      return new GpuStore(queue, layout);
    },
  };
}

function checkBindingLimit(limitBytes: number, layout: StoreLayout): void {
  const large = layout.pools.find(({ id }) =>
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

/** A prompt device answers in a millisecond or two. Firefox answers on a timer of about 100 ms. */
const SLOW_ROUND_TRIP_MS = 50;
/** One quick answer settles it, so a busy moment is not taken for a slow device. */
const TRIPS = 3;

/** Each token waits for one round trip. Throws where those are so slow that the CPU would be quicker. */
export async function requirePromptAnswers({ queue: { gpu } }: GpuBackend): Promise<void> {
  const nothing = gpu.createStorage(4);
  const timeOneMs = async (): Promise<number> => {
    const startMs = performance.now();
    await gpu.submitAndRead(() => undefined, nothing, 4);
    return performance.now() - startMs;
  };
  // The first may pay for start-up, or fall just before a timer's tick.
  await timeOneMs();
  let quickestMs = Number.POSITIVE_INFINITY;
  for (let trip = 0; trip < TRIPS && quickestMs >= SLOW_ROUND_TRIP_MS; trip++)
    quickestMs = Math.min(quickestMs, await timeOneMs());
  nothing.destroy();
  if (quickestMs >= SLOW_ROUND_TRIP_MS)
    throw new GpuUnavailableError(`WebGPU takes ${Math.round(quickestMs)} ms to return each token here`);
}
