import { GpuUnavailableError } from '../store';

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
export class DeviceHealth {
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
