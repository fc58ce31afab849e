import { remembered } from '../../base/collections';
import type { BoundKernel, Gpu } from '../../kv/webgpu/device';
import type { Kernel } from '../../kv/webgpu/kernels';
import { PASS_TOKENS, passScores } from './passes';
import type { Weights } from './weights';

/** What a model keeps on one device. Its lanes share the scratch buffers, as their passes run one after another. */
export class GpuBuffers {
  readonly residual: GPUBuffer;
  /** What the next matrix multiplies. */
  readonly input: GPUBuffer;
  /** What the last one gave. */
  readonly parts: GPUBuffer;
  readonly queries: GPUBuffer;
  readonly scores: GPUBuffer;
  private readonly all: GPUBuffer[] = [];
  /** Stands where a kernel that touches no pool would have its page tables. */
  private readonly noTables: GPUBuffer;
  private readonly bound = new WeakMap<GPUBuffer, Map<Kernel, BoundKernel>>();

  constructor(
    private readonly gpu: Gpu,
    private readonly weights: Weights,
    partsWidth: number,
  ) {
    const { hidden, inner, heads, headSize } = weights.shape;
    const rowsOf = (numbers: number): GPUBuffer => this.create(4 * PASS_TOKENS * numbers);
    this.residual = rowsOf(hidden);
    this.input = rowsOf(Math.max(hidden, inner, heads * headSize));
    this.parts = rowsOf(partsWidth);
    this.queries = rowsOf(heads * headSize);
    this.scores = this.create(4 * passScores(weights.shape));
    this.noTables = this.create(4);
  }

  /** A copy of part of the weights' memory. */
  upload(at: number, bytes: number): GPUBuffer {
    const buffer = this.create(bytes);
    const source = new Uint8Array(this.weights.memory.buffer, at, bytes);
    this.gpu.health.watch(() => this.gpu.device.queue.writeBuffer(buffer, 0, source));
    return buffer;
  }

  /** With a given kernel, the first buffer must decide the others. */
  bind(kernel: Kernel, buffers: readonly [GPUBuffer, ...GPUBuffer[]]): BoundKernel {
    const known = remembered(this.bound, buffers[0], () => new Map<Kernel, BoundKernel>());
    return remembered(known, kernel, () => this.gpu.bind(kernel, [this.noTables, ...buffers]));
  }

  destroy(): void {
    for (const buffer of this.all) buffer.destroy();
  }

  private create(bytes: number): GPUBuffer {
    const buffer = this.gpu.createStorage(bytes);
    this.all.push(buffer);
    return buffer;
  }
}
