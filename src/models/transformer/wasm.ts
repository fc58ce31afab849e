import plainBinary from '../../../wasm/transformer/index.ts?assembly';
import sharedBinary from '../../../wasm/transformer/index.ts?assembly-threads';
import { remembered } from '../../base/collections';
import { inputError } from '../../base/errors';
import { megabytes } from '../../base/format';
import { MOST_POOL_TOKENS } from './passes';
import type { Shape } from './shape';
import type { Threads } from './threads';

const WASM_PAGE_BYTES = 2 ** 16;
const CACHE_LINE_BYTES = 64;
/** The kernels keep their arguments and counters at the start of a memory. */
const RESERVED_BYTES = 512;

/** What becomes of a matrix's product. */
export const USES = { store: 0, addToResidual: 1, swiglu: 2, rope: 3 };

/** wasm/transformer names and documents the arguments. */
export interface Kernels {
  describeMatmul(...args: number[]): number;
  runMatmul(tasks: number): void;
  describeAttention(...args: number[]): number;
  runAttention(tasks: number): void;
  rmsnorm(input: number, gains: number, bytes: number, epsilon: number, output: number): void;
  setScratch(at: number, bytesEach: number, mayWait: boolean): void;
  stop(): void;
}

const modules = new Map<Uint8Array<ArrayBuffer>, WebAssembly.Module>();

function moduleFor({ buffer }: WebAssembly.Memory): WebAssembly.Module {
  const binary = buffer[Symbol.toStringTag] === 'ArrayBuffer' ? plainBinary : sharedBinary;
  return remembered(modules, binary, () => new WebAssembly.Module(binary));
}

/** Each thread that runs them has `scratchBytes` of its own, from `scratchAt` on. */
export function kernelsOn(memory: WebAssembly.Memory, scratchAt: number, scratchBytes: number): Kernels {
  const kernels = new WebAssembly.Instance(moduleFor(memory), { env: { memory } }).exports as unknown as Kernels;
  kernels.setScratch(scratchAt, scratchBytes, !('document' in globalThis));
  return kernels;
}

export function startHelpers(memory: WebAssembly.Memory, { count, startHelper }: Threads): Promise<unknown> {
  const start = (_: unknown, index: number) => startHelper({ module: moduleFor(memory), memory, thread: index + 1 });
  return Promise.allSettled(Array.from({ length: count - 1 }, start));
}

/** A tile of eight numbers for each number of a head and for each position, and a few more. */
export function attentionScratchBytes({ headSize }: Shape): number {
  return 32 * (headSize + MOST_POOL_TOKENS + 8);
}

/** It never grows, so views of it stay good. */
export function createMemory(bytes: number, purpose: string, shared = false): WebAssembly.Memory {
  const pages = Math.ceil(bytes / WASM_PAGE_BYTES);
  try {
    return new WebAssembly.Memory({ initial: pages, maximum: pages, shared });
  } catch {
    throw inputError(`This machine has no room for the ${megabytes(bytes)} of ${purpose}.`, 'model');
  }
}

/** Hands out addresses, one after another. */
export class Placer {
  constructor(public end = RESERVED_BYTES) {}

  take(bytes: number): number {
    const at = this.end;
    this.end += Math.ceil(bytes / CACHE_LINE_BYTES) * CACHE_LINE_BYTES;
    return at;
  }
}
