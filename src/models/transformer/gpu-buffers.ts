import { remembered } from '../../base/collections';
import type { BoundKernel, Gpu } from '../../kv/webgpu/device';
import type { Kernel } from '../../kv/webgpu/kernels';
import { PASS_TOKENS, passScores } from './passes';
import { logitsOf, type Shape } from './shape';

/** The most splits of attention that one pass has, over all its rows. */
export const MOST_SPLITS = 256;

/** What a model keeps on one device. Its lanes share the scratch buffers, as their passes run one after another. */
export class GpuBuffers {
  readonly residual: GPUBuffer;
  readonly queries: GPUBuffer;
  readonly splits: GPUBuffer;
  readonly scores: GPUBuffer;
  /** The result of attention, or of the gates: what the next matrix turns into an addition to the residual. */
  readonly inner: GPUBuffer;
  readonly logits: GPUBuffer;
  private readonly all: GPUBuffer[] = [];
  /** Stands where a kernel that touches no pool would have its page tables. */
  private readonly noTables: GPUBuffer;
  private readonly bound = new WeakMap<GPUBuffer, Map<Kernel, BoundKernel>>();

  constructor(
    readonly gpu: Gpu,
    shape: Shape,
  ) {
    const { hidden, inner, heads, headSize, vocabulary } = shape;
    const rowsOf = (numbers: number): GPUBuffer => this.create(4 * PASS_TOKENS * numbers);
    this.residual = rowsOf(hidden);
    this.queries = rowsOf(heads * headSize);
    this.splits = this.create(4 * MOST_SPLITS * heads * (headSize + 4));
    this.scores = this.create(4 * passScores(shape));
    this.inner = rowsOf(Math.max(inner, heads * headSize));
    this.logits = rowsOf(logitsOf(vocabulary));
    this.noTables = this.create(4);
  }

  upload(words: Uint32Array<ArrayBuffer>): GPUBuffer {
    const buffer = this.create(words.byteLength);
    this.gpu.health.watch(() => this.gpu.device.queue.writeBuffer(buffer, 0, words));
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
