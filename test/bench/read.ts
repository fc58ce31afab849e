import { ROW_WORDS } from '../../src/kv/layout';
import { defineKernel, groupsFor } from '../../src/kv/webgpu/kernels';
import readSource from './read.wgsl?raw';
import { mustAgree } from './timing.js';

/** The floor is the fastest of these: a thread's rows lie together, or between those of its team. */
const READ_SHAPES = [4, 32, 128].flatMap((TURNS) => [1, 8].map((TEAM_SIZE) => ({ TURNS, TEAM_SIZE })));
const readKernel = defineKernel('read', readSource, ['read']);

const total = (words) => words.reduce((sum, word) => (sum + word) >>> 0, 0);

/** Contenders that each read some buffers once. A part is what one holds, and how to bind a kernel to it. */
export async function plainReads(queue, parts) {
  const [reads, expected] = [{}, parts.map(({ words }) => total(words))];
  for (const shape of READ_SHAPES) {
    const jobs = parts.map(({ words, bind }) => {
      const rows = words.length / ROW_WORDS;
      const groups = groupsFor([Math.ceil(rows / 4 / shape.TURNS) + shape.TEAM_SIZE]);
      return [[rows], [{ kernel: bind(readKernel(shape)), groups }], groups[0]];
    });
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
