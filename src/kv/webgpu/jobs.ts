import type { PageRange } from '../../protocol/pages';
import { fromRanges } from '../../protocol/pages';

/** The words that a kernel reads from `job`. A number stands for itself. A list goes after them, and its offset takes its place. */
export type Job = readonly (number | ArrayLike<number>)[];

/** Word 0 says where the job's results begin. */
export function jobWords(job: Job): number {
  return job.reduce((words: number, field) => words + (typeof field === 'number' ? 1 : 1 + field.length), 1);
}

export function packJob(job: Job, resultsStart: number, words: Uint32Array): void {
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
