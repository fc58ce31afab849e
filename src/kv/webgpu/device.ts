// WebGPU's flag constants are globals in a browser but not under Dawn.
import { remembered } from '../../base/collections';
import { GpuUnavailableError } from '../store';
import type { Kernel } from './kernels';

const USAGE = { mapRead: 0x1, copySource: 0x4, copyTarget: 0x8, storage: 0x80 };
const COMPUTE_STAGE = 0x4;
const MAP_READ = 0x1;
/** Kernels count bytes and rows in 32 bits, with a sign on some drivers. */
const LARGEST_BYTES = 2 ** 30;

/** What a dispatch needs that can be made once and kept. */
export interface BoundKernel {
  pipeline: GPUComputePipeline;
  planes: GPUBindGroup;
}

/** Makes a device's buffers, pipelines and bind groups. A failure to make one surfaces at the next read. */
export class Gpu {
  readonly health: DeviceHealth;
  private readonly jobLayout: GPUBindGroupLayout;
  private readonly pipelines = new Map<Kernel, GPUComputePipeline>();
  private readonly idleReaders: GPUBuffer[] = [];

  constructor(
    readonly device: GPUDevice,
    /** It runs on the CPU. */
    readonly isSoftware = false,
  ) {
    this.health = new DeviceHealth(device);
    this.jobLayout = this.layoutOf([{ type: 'read-only-storage', hasDynamicOffset: true }, { type: 'storage' }]);
  }

  get largestBindingBytes(): number {
    return Math.min(this.device.limits.maxStorageBufferBindingSize, this.device.limits.maxBufferSize, LARGEST_BYTES);
  }

  /** Full of zeros. */
  createStorage(bytes: number): GPUBuffer {
    return this.createBuffer(bytes, USAGE.storage | USAGE.copySource | USAGE.copyTarget);
  }

  /** A dispatch sees `windowBytes` of the jobs, from its own offset on. */
  bindJobs(jobs: GPUBuffer, windowBytes: number, results: GPUBuffer): GPUBindGroup {
    return this.bindGroup(this.jobLayout, [{ buffer: jobs, size: windowBytes }, { buffer: results }]);
  }

  /** `buffers` are the page tables, then the kernel's planes. */
  bind(kernel: Kernel, buffers: readonly GPUBuffer[]): BoundKernel {
    return this.health.watch(() => {
      const pipeline = remembered(this.pipelines, kernel, () => this.compile(kernel));
      return {
        pipeline,
        planes: this.bindGroup(
          pipeline.getBindGroupLayout(1),
          buffers.map((buffer) => ({ buffer })),
        ),
      };
    });
  }

  /** Submits the encoder's work, and waits for the start of a buffer as it then stands. This is one round trip. */
  async submitAndRead(
    encode: (encoder: GPUCommandEncoder) => void,
    source: GPUBuffer,
    bytes: number,
  ): Promise<ArrayBuffer> {
    let reader = this.idleReaders.pop();
    if (!reader || reader.size < bytes) {
      reader?.destroy();
      reader = this.createBuffer(roomFor(bytes), USAGE.mapRead | USAGE.copyTarget);
    }
    const target = reader;
    this.submit((encoder) => {
      encode(encoder);
      encoder.copyBufferToBuffer(source, 0, target, 0, bytes);
    });
    const mapped = await target.mapAsync(MAP_READ, 0, bytes).then(
      () => true,
      () => false,
    );
    await this.health.check();
    if (!mapped) {
      this.health.noteLoss();
      await this.health.check();
    }
    const copy = target.getMappedRange(0, bytes).slice(0);
    target.unmap();
    this.idleReaders.push(target);
    return copy;
  }

  submit(encode: (encoder: GPUCommandEncoder) => void): void {
    this.health.watch(() => {
      const encoder = this.device.createCommandEncoder();
      encode(encoder);
      this.device.queue.submit([encoder.finish()]);
    }, ['validation']);
  }

  private compile({ label, code, access }: Kernel): GPUComputePipeline {
    const planes = this.layoutOf(
      ['read', ...access].map((use) => ({ type: use === 'read' ? 'read-only-storage' : 'storage' })),
    );
    return this.device.createComputePipeline({
      label,
      layout: this.device.createPipelineLayout({ bindGroupLayouts: [this.jobLayout, planes] }),
      compute: { module: this.device.createShaderModule({ label, code }) },
    });
  }

  private layoutOf(buffers: readonly GPUBufferBindingLayout[]): GPUBindGroupLayout {
    return this.device.createBindGroupLayout({
      entries: buffers.map((buffer, binding) => ({ binding, visibility: COMPUTE_STAGE, buffer })),
    });
  }

  private bindGroup(layout: GPUBindGroupLayout, resources: readonly GPUBufferBinding[]): GPUBindGroup {
    return this.device.createBindGroup({
      layout,
      entries: resources.map((resource, binding) => ({ binding, resource })),
    });
  }

  private createBuffer(size: number, usage: number): GPUBuffer {
    return this.health.watch(() => this.device.createBuffer({ size, usage }));
  }
}

/** Buffers that are reused grow by doubling. */
export function roomFor(bytes: number): number {
  return 2 ** Math.ceil(Math.log2(Math.max(bytes, 4096)));
}

/** WebGPU refused something that we asked of it. That is a bug of ours, and no reason to blame the machine. */
export class GpuMisuseError extends Error {
  constructor(detail: string) {
    super(
      `KV Leak Lab has a bug, and WebGPU refused its work. Please report this; the CPU gives the same results. ${detail}`,
    );
  }
}

const SCOPES = ['validation', 'out-of-memory', 'internal'] as const;

/** Knows whether a device has failed. The first failure counts, as the later ones follow from it. */
class DeviceHealth {
  private failure: Error | undefined;
  private verdicts: Promise<void> = Promise.resolve();

  constructor(private readonly device: GPUDevice) {
    void device.lost.then(() => this.noteLoss());
    // Safari has no `onuncapturederror`, and Node has no classes to test against.
    device.addEventListener('uncapturederror', ({ error }) =>
      this.note(error.constructor.name === 'GPUValidationError' ? 'validation' : 'internal', error),
    );
  }

  /** An uncaptured error may come after the wrong answer that it caused. One from `work` comes before `check` returns. */
  watch<T>(work: () => T, scopes: readonly GPUErrorFilter[] = SCOPES): T {
    for (const scope of scopes) this.device.pushErrorScope(scope);
    try {
      return work();
    } finally {
      // Validation comes last: running out of memory makes a buffer invalid, and each use of it an error.
      const popped = scopes
        .toReversed()
        .map((scope) => [scope, this.device.popErrorScope().catch(() => null)] as const);
      this.verdicts = this.verdicts.then(async () => {
        for (const [scope, error] of popped) this.note(scope, await error);
      });
    }
  }

  /** Throws if anything asked of the device so far has failed. */
  async check(): Promise<void> {
    await this.verdicts;
    if (this.failure) throw this.failure;
  }

  get failed(): boolean {
    return this.failure !== undefined;
  }

  noteLoss(): void {
    this.failure ??= new GpuUnavailableError('the WebGPU device was lost');
  }

  private note(scope: GPUErrorFilter, error: GPUError | null): void {
    if (!error) return;
    if (scope === 'validation') this.failure ??= new GpuMisuseError(error.message);
    const reason = scope === 'out-of-memory' ? 'the GPU ran out of memory' : `WebGPU failed: ${error.message}`;
    this.failure ??= new GpuUnavailableError(reason);
  }
}
