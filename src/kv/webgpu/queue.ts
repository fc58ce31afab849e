import { GpuUnavailableError } from '../pools';

// WebGPU's flag constants are globals in a browser but not under Dawn.
const USAGE = { mapRead: 0x1, copySource: 0x4, copyTarget: 0x8, storage: 0x80 };
const MAP_READ = 0x1;

export interface Dispatch {
  kernel: GPUComputePipeline;
  /** Bound from 1 up. Binding 0 is the job. */
  buffers: GPUBuffer[];
  groups: [x: number, y: number];
}

/** Owns a device's buffers and submits its work. Any failure of the device surfaces at the next read. */
export class GpuQueue {
  private readonly owned = new Set<GPUBuffer>();
  private readonly scratch = new Map<string, GPUBuffer>();

  constructor(
    private readonly device: GPUDevice,
    private readonly failure: () => string | undefined,
  ) {}

  createStorage(bytes: number): GPUBuffer {
    return this.createBuffer(bytes, USAGE.storage | USAGE.copySource | USAGE.copyTarget);
  }

  /** A buffer for kernels to write their answers in, good until the next call. */
  results(bytes: number): GPUBuffer {
    return this.reuse('results', bytes, (size) => this.createStorage(size));
  }

  run(job: Uint32Array<ArrayBuffer>, dispatches: Dispatch[]): void {
    const encoder = this.device.createCommandEncoder();
    this.encode(encoder, job, dispatches);
    this.device.queue.submit([encoder.finish()]);
  }

  copy(source: GPUBuffer, target: GPUBuffer, ranges: readonly [from: number, to: number, bytes: number][]): void {
    const encoder = this.device.createCommandEncoder();
    for (const [from, to, bytes] of ranges) encoder.copyBufferToBuffer(source, from, target, to, bytes);
    this.device.queue.submit([encoder.finish()]);
  }

  /** Zeroes `results`, runs the kernels and reads it back, all in one submit. */
  query(job: Uint32Array<ArrayBuffer>, dispatches: Dispatch[], results: GPUBuffer, bytes: number) {
    const encoder = this.device.createCommandEncoder();
    encoder.clearBuffer(results, 0, bytes);
    this.encode(encoder, job, dispatches);
    return this.read(results, bytes, encoder);
  }

  async read(buffer: GPUBuffer, bytes: number, encoder = this.device.createCommandEncoder()): Promise<ArrayBuffer> {
    const staging = this.reuse('staging', bytes, (size) => this.createBuffer(size, USAGE.mapRead | USAGE.copyTarget));
    encoder.copyBufferToBuffer(buffer, 0, staging, 0, bytes);
    this.device.queue.submit([encoder.finish()]);
    try {
      await staging.mapAsync(MAP_READ, 0, bytes);
    } catch {
      throw new GpuUnavailableError(this.failure() ?? 'the WebGPU device was lost');
    }
    const copy = staging.getMappedRange(0, bytes).slice(0);
    staging.unmap();
    const failure = this.failure();
    if (failure) throw new GpuUnavailableError(failure);
    return copy;
  }

  destroy(): void {
    for (const buffer of this.owned) buffer.destroy();
  }

  private encode(encoder: GPUCommandEncoder, job: Uint32Array<ArrayBuffer>, dispatches: Dispatch[]): void {
    // One buffer serves every job: the queue orders this write after the submits that read the last one.
    const jobBuffer = this.reuse('job', job.byteLength, (size) => this.createStorage(size));
    this.device.queue.writeBuffer(jobBuffer, 0, job);
    const pass = encoder.beginComputePass();
    for (const { kernel, buffers, groups } of dispatches) {
      const entries = [jobBuffer, ...buffers].map((buffer, binding) => ({ binding, resource: { buffer } }));
      pass.setPipeline(kernel);
      pass.setBindGroup(0, this.device.createBindGroup({ layout: kernel.getBindGroupLayout(0), entries }));
      pass.dispatchWorkgroups(...groups);
    }
    pass.end();
  }

  private reuse(name: string, bytes: number, create: (size: number) => GPUBuffer): GPUBuffer {
    const current = this.scratch.get(name);
    if (current && current.size >= bytes) return current;
    if (current) {
      current.destroy();
      this.owned.delete(current);
    }
    const grown = create(2 ** Math.ceil(Math.log2(Math.max(bytes, 4096))));
    this.scratch.set(name, grown);
    return grown;
  }

  private createBuffer(size: number, usage: number): GPUBuffer {
    const buffer = this.device.createBuffer({ size, usage });
    this.owned.add(buffer);
    return buffer;
  }
}
