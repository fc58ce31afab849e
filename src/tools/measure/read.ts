// The floor under every kernel: how fast this GPU can read its own memory.
import readSource from '../../../shaders/measure/read.wgsl?raw';
import { ROW_BYTES } from '../../kv/layout';
import type { BoundKernel } from '../../kv/webgpu/device';
import { defineKernel, groupsFor, type Kernel } from '../../kv/webgpu/kernels';
import type { Dispatch, Job } from '../../kv/webgpu/queue';

/** No one of them is the quickest everywhere: a thread's rows lie together, or between those of its team. */
export const READ_SHAPES = [
  ...[4, 32, 128].flatMap((TURNS) => [1, 8].map((TEAM_SIZE) => ({ TURNS, TEAM_SIZE }))),
  { TURNS: 4, TEAM_SIZE: 64 },
];
/** A buffer must be a multiple of this. */
export const READ_STEP_BYTES = 4 * 64 * ROW_BYTES;

const readKernel = defineKernel<'TURNS' | 'TEAM_SIZE'>('read', readSource, ['read']);

export type Work = [job: Job, dispatches: Dispatch[], resultWords: number];

/** Reads a buffer's first bytes once. Its results add up to the sum of their words. */
export function readWork(
  shape: (typeof READ_SHAPES)[number],
  bytes: number,
  bind: (kernel: Kernel) => BoundKernel,
): Work {
  const rows = bytes / ROW_BYTES;
  const groups = groupsFor([Math.ceil(rows / 4 / shape.TURNS) + shape.TEAM_SIZE]);
  return [[rows], [{ kernel: bind(readKernel(shape)), groups }], groups[0]];
}
