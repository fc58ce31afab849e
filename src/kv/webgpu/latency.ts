import { GpuUnavailableError } from '../store';
import type { GpuBackend } from './backend';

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
