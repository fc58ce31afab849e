import { helperSource, MOST_THREADS, ONE_THREAD, type Threads } from '../../models/transformer/threads';

const SCRIPT = `onmessage = ({ data }) => { (${helperSource('postMessage(true)')})(data); close(); };`;

/** A browser shares memory only in a page that is cross-origin isolated. */
export function browserThreads(): Threads {
  if (!crossOriginIsolated) return ONE_THREAD;
  return {
    count: Math.min(navigator.hardwareConcurrency, MOST_THREADS),
    async startHelper(job) {
      const address = URL.createObjectURL(new Blob([SCRIPT], { type: 'text/javascript' }));
      const worker = new Worker(address);
      worker.postMessage(job);
      await new Promise((settled) => {
        for (const event of ['message', 'error']) worker.addEventListener(event, settled);
      });
      URL.revokeObjectURL(address);
    },
  };
}
