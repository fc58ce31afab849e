import { READ_SHAPES, READ_STEP_BYTES, readWork } from '../../src/tools/measure/read';
import { mustAgree } from './timing.js';

const total = (words) => words.reduce((sum, word) => (sum + word) >>> 0, 0);

/** Contenders that each read some buffers once. A part is what one holds, and how to bind a kernel to it. */
export async function plainReads(queue, given) {
  const parts = given.map(({ words, bind }) => ({
    bind,
    words: words.subarray(0, words.length - (words.length % (READ_STEP_BYTES / 4))),
  }));
  const [reads, expected] = [{}, parts.map(({ words }) => total(words))];
  for (const shape of READ_SHAPES) {
    const jobs = parts.map(({ words, bind }) => readWork(shape, words.byteLength, bind));
    const read = () => Promise.all(jobs.map((job) => queue.query(...job)));
    mustAgree('The read kernel and its buffers', (await read()).map(total), expected);
    reads[`read ${Object.values(shape)}`] = read;
  }
  return reads;
}

/** The times, with the fastest plain read as `read`. */
export function withFastestRead(ms) {
  const isRead = ([name]) => name.startsWith('read ');
  const entries = Object.entries(ms);
  return {
    ...Object.fromEntries(entries.filter((entry) => !isRead(entry))),
    read: Math.min(...entries.filter(isRead).map(([, time]) => time)),
  };
}
