// Shares a kernel's tasks among threads. Each takes the next task that is left, so a helper that is slow, or has not yet
// started, holds nobody up. Tasks write to different places, so it does not matter who takes which.

import { attentionTask } from './attention';
import { matmulTask } from './matmul';

enum Kernel {
  matmul,
  attention,
}

// At the start of a memory. Each counter has a cache line to itself.
const UNTAKEN_AT: usize = 0;
const UNFINISHED_AT: usize = 128;
const SETTINGS_AT: usize = 256;

/** The next kernel usually comes within microseconds, and waking a thread takes longer than that. */
const SPINS = 100_000;

@unmanaged
class Settings {
  kernel!: Kernel;
  scratch!: usize;
  scratchBytes!: usize;
  mayWait!: bool;
  stopped!: bool;
}

/** Each thread has so many bytes of its own. A page's main thread may not wait, and can only spin. */
export function setScratch(scratch: usize, scratchBytes: usize, mayWait: bool): void {
  const settings = changetype<Settings>(SETTINGS_AT);
  settings.scratch = scratch;
  settings.scratchBytes = scratchBytes;
  settings.mayWait = mayWait;
}

export function runMatmul(tasks: i32): void {
  share(Kernel.matmul, tasks);
}

export function runAttention(tasks: i32): void {
  share(Kernel.attention, tasks);
}

/** Returns once every task is done. */
function share(kernel: Kernel, tasks: i32): void {
  const settings = changetype<Settings>(SETTINGS_AT);
  settings.kernel = kernel;
  if (ASC_FEATURE_THREADS) {
    atomic.store<i32>(UNFINISHED_AT, tasks);
    atomic.store<i32>(UNTAKEN_AT, tasks);
    atomic.notify(UNTAKEN_AT, tasks - 1);
    takeTasks(0);
    for (let spins = 0, left = 1; left > 0; spins++) {
      left = atomic.load<i32>(UNFINISHED_AT);
      if (left > 0 && spins > SPINS && settings.mayWait) atomic.wait<i32>(UNFINISHED_AT, left, -1);
    }
  } else {
    for (let task = 0; task < tasks; task++) runTask(task, 0);
  }
}

/** All that a helper does. They are numbered from 1. */
export function help(thread: usize): void {
  if (ASC_FEATURE_THREADS) {
    for (let spins = 0; !changetype<Settings>(SETTINGS_AT).stopped; spins++) {
      if (atomic.load<i32>(UNTAKEN_AT) > 0) {
        takeTasks(thread);
        spins = 0;
      } else if (spins > SPINS) {
        atomic.wait<i32>(UNTAKEN_AT, 0, -1);
        spins = 0;
      }
    }
  }
}

export function stop(): void {
  if (ASC_FEATURE_THREADS) {
    changetype<Settings>(SETTINGS_AT).stopped = true;
    // Not zero, so that a helper that was about to wait does not.
    atomic.store<i32>(UNTAKEN_AT, -1);
    atomic.notify(UNTAKEN_AT, -1);
  }
}

/** The arguments are read only after a task is taken, and cannot change until it is finished. The last task goes first. */
function takeTasks(thread: usize): void {
  let done = 0;
  for (let untaken = atomic.load<i32>(UNTAKEN_AT); untaken > 0; untaken = atomic.load<i32>(UNTAKEN_AT)) {
    if (atomic.cmpxchg<i32>(UNTAKEN_AT, untaken, untaken - 1) !== untaken) continue;
    runTask(untaken - 1, thread);
    done++;
  }
  if (done > 0 && atomic.sub<i32>(UNFINISHED_AT, done) === done && thread > 0) atomic.notify(UNFINISHED_AT, 1);
}

function runTask(task: usize, thread: usize): void {
  const settings = changetype<Settings>(SETTINGS_AT);
  const scratch = settings.scratch + thread * settings.scratchBytes;
  if (settings.kernel === Kernel.matmul) matmulTask(task, scratch);
  else attentionTask(task, scratch);
}
