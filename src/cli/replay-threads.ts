import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { parentPort, Worker, workerData } from 'node:worker_threads';
import type { ReplayFleet } from '../tools/replay/fleet';
import { type LaneName, type Load, loadOf, type ReplayedLane, replayLane } from '../tools/replay/lane';
import type { TrafficTrace } from '../tools/replay/read/traffic';
import { type Replay, replay } from '../tools/replay/replay';

/** Below this, starting threads costs more than it saves. */
const FEWEST_REQUESTS = 2_000;
const ANSWERS_A_REPORT = 100;

interface LaneJob {
  name: LaneName;
  load: Load;
  fleet: ReplayFleet;
}

/**
 * The lanes share nothing, so each can have a core. Neither runs on this thread: a heap may grow to several times what
 * it keeps before it is swept, and this one keeps the whole trace.
 */
export async function replayOnTwoThreads(
  traffic: TrafficTrace,
  fleet: ReplayFleet,
  onProgress: (fraction: number) => void,
): Promise<Replay> {
  if (traffic.requests.length < FEWEST_REQUESTS) return replay(traffic, fleet, onProgress);
  const load = loadOf(traffic.requests, fleet);
  collectGarbage();
  let answered = 0;
  const onThread = (name: LaneName) =>
    new Promise<ReplayedLane>((resolve, reject) => {
      // This is built into the command’s own file, so this starts kvlab.ts, which calls `serveReplayThread`.
      const thread = new Worker(new URL(import.meta.url), { workerData: { name, load, fleet } satisfies LaneJob });
      thread.on('error', reject).on('message', (message: ReplayedLane | number) => {
        if (typeof message !== 'number') return resolve(message);
        answered += message;
        onProgress(answered / (2 * traffic.requests.length));
      });
    });
  return { fleet, traffic, lanes: await Promise.all([onThread('buggy'), onThread('fixed')]) };
}

/** This thread is about to go idle, so nothing else would free the file's text and the cells that were read from it. */
function collectGarbage(): void {
  setFlagsFromString('--expose-gc');
  runInNewContext('gc')();
}

export async function serveReplayThread(): Promise<void> {
  const { name, load, fleet }: LaneJob = workerData;
  let answered = 0;
  const onAnswer = (): void => {
    if (++answered % ANSWERS_A_REPORT === 0) parentPort?.postMessage(ANSWERS_A_REPORT);
  };
  parentPort?.postMessage(await replayLane(name, load, fleet, onAnswer));
}
