import { once } from 'node:events';
import { availableParallelism } from 'node:os';
import { parentPort, Worker, workerData } from 'node:worker_threads';
import { type Replay, type ReplaySizes, replay, replayLane } from '../tools/replay/replay';
import type { TrafficTrace } from '../tools/replay/traffic';

/** Below this, starting a thread costs more than it saves. */
const FEWEST_REQUESTS = 2_000;

/** The lanes share nothing, so the fixed one can run on a second core. */
export async function replayOnTwoThreads(
  traffic: TrafficTrace,
  sizes: ReplaySizes,
  onProgress: (fraction: number) => void,
): Promise<Replay> {
  if (traffic.requests.length < FEWEST_REQUESTS || availableParallelism() < 2)
    return replay(traffic, sizes, onProgress);
  // The built command is one file, so this starts kvlab.ts, which calls `serveReplayThread`.
  const thread = new Worker(new URL(import.meta.url), { workerData: { traffic, sizes } });
  let answered = 0;
  const onAnswer = (): void => onProgress(++answered / traffic.requests.length);
  const [[fixed], buggy] = await Promise.all([once(thread, 'message'), replayLane('buggy', traffic, sizes, onAnswer)]);
  return { sizes, traffic, lanes: [buggy, fixed] };
}

export async function serveReplayThread(): Promise<void> {
  parentPort?.postMessage(await replayLane('fixed', workerData.traffic, workerData.sizes));
}
