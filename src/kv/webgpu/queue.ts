// Collects work from every lane on a device, and submits it only when all of them need an answer.
// So a step is one submit, and lanes that run together make one round trip between them.

import { fromRanges, type PageRange } from '../../protocol/pages';
import { type BoundKernel, type Gpu, roomFor } from './device';
import type { Groups } from './kernels';

export interface Dispatch {
  kernel: BoundKernel;
  groups: Groups;
}

interface BufferCopy {
  source: GPUBuffer;
  target: GPUBuffer;
  from: number;
  to: number;
  bytes: number;
}

type Command = (Dispatch & { jobOffset: number }) | BufferCopy;

interface Reader {
  start: number;
  words: number;
  resolve(results: Uint32Array): void;
  reject(error: unknown): void;
}

/** WebGPU's default alignment for a dynamic offset. */
const JOB_ALIGN_WORDS = 64;
/** Past either, work goes out with nobody waiting for it. A driver's watchdog ends a submit that takes long. */
const MOST = { commands: 1_024, jobWords: 2 ** 20 };

export class GpuQueue {
  private commands: Command[] = [];
  private readers: Reader[] = [];
  private jobs = new Uint32Array(1_024);
  private jobsEnd = 0;
  private resultsEnd = 0;
  private bound: { jobs: GPUBuffer; results: GPUBuffer; group: GPUBindGroup } | undefined;
  private lanes = 0;

  constructor(readonly gpu: Gpu) {}

  run(job: Job, dispatches: readonly Dispatch[]): void {
    this.add(job, dispatches);
    this.flushIfFull();
  }

  /** Runs the kernels, and gives what they leave in `words` words of results. */
  query(job: Job, dispatches: readonly Dispatch[], words: number): Promise<Uint32Array> {
    this.add(job, dispatches);
    const start = this.resultsEnd;
    this.resultsEnd += words;
    this.flushOnceAllWait();
    return new Promise((resolve, reject) => this.readers.push({ start, words, resolve, reject }));
  }

  copy(copy: BufferCopy): void {
    this.commands.push(copy);
    this.flushIfFull();
  }

  /** While `run` lasts, no other lane's question goes out without waiting for one of its own. */
  async sharingWaits<T>(run: () => Promise<T>): Promise<T> {
    this.lanes++;
    try {
      return await run();
    } finally {
      this.lanes--;
      this.flushOnceAllWait();
    }
  }

  /** Submits all that has been asked so far. */
  flush(): void {
    const { commands, readers, resultsEnd } = this;
    if (commands.length === 0) return;
    const { jobs, results, group } = this.bindings();
    this.gpu.device.queue.writeBuffer(jobs, 0, this.jobs, 0, this.jobsEnd);
    [this.commands, this.readers, this.jobsEnd, this.resultsEnd] = [[], [], 0, 0];
    const encode = (encoder: GPUCommandEncoder): void => {
      encoder.clearBuffer(results, 0, 4 * resultsEnd);
      encodeCommands(encoder, commands, group);
    };
    if (readers.length === 0) {
      this.gpu.submit(encode);
      return;
    }
    this.gpu.submitAndRead(encode, results, 4 * resultsEnd).then(
      (bytes) => {
        for (const { start, words, resolve } of readers) resolve(new Uint32Array(bytes, 4 * start, words));
      },
      (error) => {
        for (const { reject } of readers) reject(error);
      },
    );
  }

  private add(job: Job, dispatches: readonly Dispatch[]): void {
    const start = this.jobsEnd;
    this.jobsEnd += Math.ceil(jobWords(job) / JOB_ALIGN_WORDS) * JOB_ALIGN_WORDS;
    if (this.jobsEnd > this.jobs.length) {
      const grown = new Uint32Array(roomFor(this.jobsEnd));
      grown.set(this.jobs);
      this.jobs = grown;
    }
    packJob(job, this.resultsEnd, this.jobs.subarray(start));
    for (const { kernel, groups } of dispatches) this.commands.push({ kernel, groups, jobOffset: 4 * start });
  }

  private flushIfFull(): void {
    if (this.commands.length >= MOST.commands || this.jobsEnd >= MOST.jobWords) this.flush();
  }

  /** Looks in a moment, so that a lane can ask two things at once. */
  private flushOnceAllWait(): void {
    queueMicrotask(() => {
      if (this.readers.length >= Math.max(1, this.lanes)) this.flush();
    });
  }

  /** The last job may start anywhere in the first half of its buffer, and must still have a whole window. */
  private bindings(): NonNullable<typeof this.bound> {
    const { bound, gpu } = this;
    const [windowBytes, resultBytes] = [this.jobs.byteLength, roomFor(4 * this.resultsEnd)];
    if (bound && bound.jobs.size >= 2 * windowBytes && bound.results.size >= resultBytes) return bound;
    bound?.jobs.destroy();
    bound?.results.destroy();
    const [jobs, results] = [
      gpu.createStorage(2 * windowBytes),
      gpu.createStorage(Math.max(resultBytes, bound?.results.size ?? 0)),
    ];
    this.bound = { jobs, results, group: gpu.bindJobs(jobs, windowBytes, results) };
    return this.bound;
  }
}

function encodeCommands(encoder: GPUCommandEncoder, commands: readonly Command[], jobs: GPUBindGroup): void {
  let pass: GPUComputePassEncoder | undefined;
  let jobOffset: number | undefined;
  for (const command of commands) {
    if ('kernel' in command) {
      if (!pass) [pass, jobOffset] = [encoder.beginComputePass(), undefined];
      pass.setPipeline(command.kernel.pipeline);
      if (command.jobOffset !== jobOffset) pass.setBindGroup(0, jobs, [command.jobOffset]);
      jobOffset = command.jobOffset;
      pass.setBindGroup(1, command.kernel.planes);
      pass.dispatchWorkgroups(...command.groups);
    } else {
      pass?.end();
      pass = undefined;
      encoder.copyBufferToBuffer(command.source, command.from, command.target, command.to, command.bytes);
    }
  }
  pass?.end();
}

/** The words that a kernel reads from `job`. A number stands for itself. A list goes after them, and its offset takes its place. */
export type Job = readonly (number | ArrayLike<number>)[];

/** Word 0 says where the job's results begin. */
function jobWords(job: Job): number {
  return job.reduce((words: number, field) => words + (typeof field === 'number' ? 1 : 1 + field.length), 1);
}

function packJob(job: Job, resultsStart: number, words: Uint32Array): void {
  words[0] = resultsStart;
  let offset = 1 + job.length;
  job.forEach((field, index) => {
    words[1 + index] = typeof field === 'number' ? field : offset;
    if (typeof field === 'number') return;
    words.set(field, offset);
    offset += field.length;
  });
}

/** Splits writes into groups whose threads cannot race. Only two requests that share a page force a split. */
export function independentGroups<Write>(writes: readonly Write[], pagesOf: (write: Write) => PageRange[]): Write[][] {
  if (writes.length === 1) return [[...writes]];
  const groups: Write[][] = [];
  let touched = new Set<number>();
  for (const write of writes) {
    const pages = fromRanges(pagesOf(write));
    const group = groups.at(-1);
    if (group && !pages.some((page) => touched.has(page))) {
      group.push(write);
    } else {
      groups.push([write]);
      touched = new Set();
    }
    for (const page of pages) touched.add(page);
  }
  return groups;
}
