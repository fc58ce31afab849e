import { sum } from '../base/collections';
import type { Backend } from '../kv/store';

/** Lanes run together only while their pools fit in this. The incident's four do. */
const OVERLAP_BYTES = 2 ** 30;

export interface Task<Result> {
  /** What its pools take. */
  bytes: number;
  /** The signal says that a lane beside it has failed. */
  run(signal: AbortSignal): Promise<Result>;
}

/**
 * Where each token means a wait, lanes run side by side and share it. They also do where tokens are `slow` enough to
 * be watched as they come. Elsewhere that would only take more memory.
 */
export async function runOverlapped<Result>(
  backend: Backend,
  tasks: readonly Task<Result>[],
  slow = false,
): Promise<Result[]> {
  const { sharingWaits = (run) => run() } = backend;
  const results: Result[] = [];
  for (const group of groupsWithin(backend.sharingWaits || slow ? OVERLAP_BYTES : -1, tasks)) {
    const failure = new AbortController();
    const runs = group.map((task) => sharingWaits(() => task.run(failure.signal)));
    // Every lane has let go of its pools before a failure is passed on.
    await Promise.all(runs.map((run) => run.catch((error) => failure.abort(error))));
    failure.signal.throwIfAborted();
    results.push(...(await Promise.all(runs)));
  }
  return results;
}

function groupsWithin<Result>(limitBytes: number, tasks: readonly Task<Result>[]): Task<Result>[][] {
  const groups: Task<Result>[][] = [];
  for (const task of tasks) {
    const group = groups.at(-1);
    if (group && sum([...group, task].map(({ bytes }) => bytes)) <= limitBytes) group.push(task);
    else groups.push([task]);
  }
  return groups;
}
