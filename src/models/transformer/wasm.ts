import binary from '../../../wasm/transformer.ts?assembly';
import { inputError } from '../../base/errors';
import { megabytes } from '../../base/format';

const WASM_PAGE_BYTES = 2 ** 16;
const CACHE_LINE_BYTES = 64;

/** wasm/transformer.ts documents each. */
export interface Kernels {
  matmul(
    matrix: number,
    weightBytes: number,
    blocks: number,
    input: number,
    inputBytes: number,
    output: number,
    tokens: number,
  ): void;
  addScaled(target: number, source: number, bytes: number, scale: number): void;
  rmsnorm(input: number, gains: number, bytes: number, epsilon: number, output: number): void;
  swiglu(input: number, bytes: number, output: number): void;
  attention(
    query: number,
    headBytes: number,
    keys: number,
    values: number,
    slotBytes: number,
    table: number,
    pageTokens: number,
    length: number,
    weights: number,
    output: number,
  ): void;
}

let compiled: WebAssembly.Module | undefined;

export function kernelsOn(memory: WebAssembly.Memory): Kernels {
  compiled ??= new WebAssembly.Module(binary);
  return new WebAssembly.Instance(compiled, { env: { memory } }).exports as unknown as Kernels;
}

/** It never grows, so views of it stay good. */
export function createMemory(bytes: number, purpose: string): WebAssembly.Memory {
  const pages = Math.ceil(bytes / WASM_PAGE_BYTES);
  try {
    return new WebAssembly.Memory({ initial: pages, maximum: pages });
  } catch {
    throw inputError(`This machine has no room for the ${megabytes(bytes)} of ${purpose}.`, 'model');
  }
}

/** Hands out addresses, one after another. */
export class Placer {
  constructor(public end = 0) {}

  take(bytes: number): number {
    const at = this.end;
    this.end += Math.ceil(bytes / CACHE_LINE_BYTES) * CACHE_LINE_BYTES;
    return at;
  }
}
