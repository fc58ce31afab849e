import { once } from 'node:events';
import { availableParallelism } from 'node:os';
import { Worker } from 'node:worker_threads';
import { inputError } from '../../base/errors';
import { parseWhole } from '../../base/numbers';
import { helperSource, MOST_THREADS, type Threads } from '../../models/transformer/threads';

const SCRIPT = `const { parentPort, workerData } = require('node:worker_threads');
(${helperSource('parentPort.postMessage(true)')})(workerData);`;

export function nodeThreads(count = countWanted()): Threads {
  return {
    count,
    async startHelper(workerData) {
      // The program's own flags, such as --input-type, would apply to the script too.
      const worker = new Worker(SCRIPT, { eval: true, workerData, execArgv: [] });
      await once(worker, 'message').catch(() => undefined);
      worker.unref();
    },
  };
}

function countWanted(): number {
  const given = process.env.KVLAB_THREADS?.trim();
  if (!given) return Math.min(availableParallelism(), MOST_THREADS);
  const count = parseWhole(given) ?? 0;
  if (count >= 1 && count <= MOST_THREADS) return count;
  throw inputError(`must be a whole number from 1 to ${MOST_THREADS}.`, 'KVLAB_THREADS');
}
