import common from '../../../shaders/kv/common.wgsl?raw';
import { remembered } from '../../base/collections';

/** Threads in a workgroup. */
export const GROUP_SIZE = 64;
const ROWS_PER_THREAD = 16;
const MAX_GROUPS = 65_535;

export interface Kernel {
  label: string;
  code: string;
  /** How it uses each plane that it binds, from binding 1 of group 1 up. */
  access: readonly ('read' | 'write')[];
}

export type Groups = [x: number, y: number];

export function declareConstants(constants: Record<string, number>): string {
  return Object.entries(constants)
    .map(([name, value]) => `const ${name} = ${value};\n`)
    .join('');
}

/** Sizes are compiled in, which turns divisions into shifts. Equal constants give the same kernel. */
export function defineKernel<Name extends string>(
  label: string,
  source: string,
  access: Kernel['access'],
): (constants: Record<Name, number>) => Kernel {
  const variants = new Map<string, Kernel>();
  return (constants) =>
    remembered(variants, Object.values(constants).join(), () => ({
      label,
      code: declareConstants({ GROUP_SIZE, ...constants }) + common + source,
      access,
    }));
}

/** One row of workgroups for each entry, all as long as the longest needs. */
export function groupsFor(threads: readonly number[]): Groups {
  return [Math.ceil(Math.max(...threads) / GROUP_SIZE), threads.length];
}

/** For a kernel whose threads stride through any number of rows. */
export function groupsToStride(rows: readonly number[]): Groups {
  const [across, down] = groupsFor(rows.map((count) => count / ROWS_PER_THREAD));
  return [Math.min(MAX_GROUPS, across), down];
}
