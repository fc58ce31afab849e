// The threads that help with the CPU's kernels. wasm/transformer/threads.ts has what they do.

/** Past this, memory and not arithmetic sets the pace. */
export const MOST_THREADS = 16;

/** What a helper needs. It runs `help(thread)` in an instance of the module, until the kernels are told to stop. */
interface HelperJob {
  module: WebAssembly.Module;
  memory: WebAssembly.Memory;
  thread: number;
}

/** A platform's way to start threads. Only where memory can be shared is `count` more than one. */
export interface Threads {
  /** With the caller's own. */
  count: number;
  /** Settles once the helper runs, or cannot. The work is done either way. */
  startHelper(job: HelperJob): Promise<unknown>;
}

export const ONE_THREAD: Threads = { count: 1, startHelper: async () => undefined };

/** A helper's script, given how it answers. A thread that starts from text needs no file of its own, so it works in any bundle. */
export const helperSource = (sayReady: string): string =>
  `({ module, memory, thread }) => {
    const { help } = new WebAssembly.Instance(module, { env: { memory } }).exports;
    ${sayReady};
    help(thread);
  }`;
