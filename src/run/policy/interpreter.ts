// Runs a stranger's JavaScript in QuickJS. The code gets the language, and nothing of the world or of any earlier call.

import loader, { deflated } from 'virtual:quickjs';
import { QuickJSFFI } from '@jitl/quickjs-wasmfile-release-sync/ffi';
import { inflateSync, strToU8 } from 'fflate';
import {
  DefaultIntrinsics,
  newQuickJSWASMModuleFromVariant,
  newVariant,
  type QuickJSContext,
  type QuickJSWASMModule,
} from 'quickjs-emscripten-core';
import { LIMITS } from '../../scenario/limits';

const WASM_PAGE_BYTES = 2 ** 16;
/** Work is counted in the meter's beats, so that the same code passes on every machine. This is a few million turns of a loop. */
const MOST_BEATS = 16_384;
/** What a call may take on average, once those that took more have used up their credit. A prompt can need thousands. */
const USUAL_BEATS = 512;
const CREDIT_BEATS = 8 * MOST_BEATS;
/** Only for copies of memory, which the meter cannot count. */
const MOST_MS = 2_000;
/** Little enough that QuickJS meets it before the host's own stack ends. */
const STACK_BYTES = 2 ** 16;

export type Limit = 'time' | 'memory' | 'stack';

/** The code was stopped from outside, so QuickJS is in no state to go on. */
export class Halted extends Error {
  constructor(readonly limit: Limit) {
    super(`Over the limit of ${limit}`);
  }
}

let compiled: Promise<WebAssembly.Module> | undefined;

export class Interpreter {
  /** What the latest code went over. Code that catches the error has failed all the same. */
  exceeded: Limit | undefined;
  private beats = 0;
  private credit = CREDIT_BEATS;
  private endMs = Number.POSITIVE_INFINITY;
  private quickJs!: QuickJSWASMModule;

  /** Each has a memory of its own, which never grows. QuickJS's own limit is too slow to notice many small allocations. */
  static async start(): Promise<Interpreter> {
    const interpreter = new Interpreter();
    compiled ??= WebAssembly.compile(inflateSync(strToU8(atob(deflated), true)) as Uint8Array<ArrayBuffer>);
    const module = await compiled;
    const pages = LIMITS.policyMemoryBytes / WASM_PAGE_BYTES;
    const wasmMemory = new WebAssembly.Memory({ initial: pages, maximum: pages });
    wasmMemory.grow = () => {
      interpreter.exceeded ??= 'memory';
      throw new RangeError('No more memory');
    };
    const variant = newVariant(
      { type: 'sync', importFFI: async () => QuickJSFFI, importModuleLoader: async () => loader },
      {
        wasmMemory,
        emscriptenModule: {
          async instantiateWasm(imports, done) {
            const meter = { beat: () => interpreter.beat() };
            const instance = await WebAssembly.instantiate(module, { ...imports, meter });
            done(instance);
            return instance.exports;
          },
        },
      },
    );
    interpreter.quickJs = await newQuickJSWASMModuleFromVariant(variant);
    return interpreter;
  }

  /** Gives `work` a world of its own, and destroys it afterwards. The work must dispose of its handles. */
  withFreshContext<Result>(work: (context: QuickJSContext) => Result): Result {
    this.credit = Math.min(CREDIT_BEATS, this.credit - this.beats + USUAL_BEATS);
    [this.exceeded, this.beats, this.endMs] = [undefined, 0, performance.now() + MOST_MS];
    try {
      const runtime = this.quickJs.newRuntime();
      runtime.setMaxStackSize(STACK_BYTES);
      runtime.setInterruptHandler(() => this.exceeded !== undefined);
      const context = runtime.newContext({ intrinsics: { ...DefaultIntrinsics, Date: false } });
      const result = work(context);
      // After a limit, QuickJS may not be able to free everything. The policy has failed, and never runs again.
      if (this.exceeded) return result;
      context.dispose();
      runtime.dispose();
      return result;
    } catch (error) {
      if (error instanceof RangeError) throw new Halted(this.exceeded ?? 'stack');
      throw this.exceeded ? new Halted(this.exceeded) : error;
    }
  }

  /** First QuickJS is asked to stop, as it can then name the line. If it does not, it is stopped. */
  private beat(): void {
    const [beats, lateMs] = [++this.beats, performance.now() - this.endMs];
    if (beats > Math.min(MOST_BEATS, this.credit) || lateMs > 0) this.exceeded ??= 'time';
    if (this.exceeded && (beats > 2 * MOST_BEATS || lateMs > MOST_MS / 2)) throw new Halted(this.exceeded);
  }
}
