import { Worker } from 'node:worker_threads';
import { printable } from '../base/printable';

const QUIET_MS = 1_500;
const REDRAW_MS = 200;
const ERASE_LINE = '\r\u001b[K';

/** `describe` is called only now and then, so this may be called at every step. */
export type ReportProgress = (describe: () => string) => void;

/**
 * On a terminal, long work gets a line on standard error that says how far it is, which is erased at the end.
 * Another thread draws it, as tokenizing or reading a log can keep this one busy for seconds at a stretch.
 */
export async function withProgress<T>(doing: string, work: (report: ReportProgress) => Promise<T>): Promise<T> {
  if (!showsProgress()) return work(() => undefined);
  const workerData = { doing, columns: process.stderr.columns || 80, QUIET_MS, REDRAW_MS, ERASE_LINE };
  const painter = new Worker(`(${paint})(require('node:worker_threads'), require('node:fs'))`, {
    eval: true,
    workerData,
  });
  // A terminal that has gone away is no reason to stop the work.
  painter.on('error', () => undefined);
  const startMs = performance.now();
  let [latest, sentMs]: [(() => string) | undefined, number] = [undefined, startMs];
  const sendIfDue = (): void => {
    if (!latest || performance.now() - sentMs < REDRAW_MS) return;
    sentMs = performance.now();
    painter.postMessage(latest());
  };
  // The timer covers work that waits, and the reports themselves work that never does.
  const timer = setInterval(sendIfDue, REDRAW_MS);
  try {
    return await work((describe) => {
      latest = describe;
      sendIfDue();
    });
  } finally {
    clearInterval(timer);
    await painter.terminate();
    if (performance.now() - startMs >= QUIET_MS) process.stderr.write(ERASE_LINE);
  }
}

/** A line that stays, on standard error, in place of any line of progress. */
export function announce(text: string): void {
  process.stderr.write(`${showsProgress() ? ERASE_LINE : ''}${printable(text)}\n`);
}

function showsProgress(): boolean {
  return process.stderr.isTTY && process.env.TERM !== 'dumb';
}

/** Runs from its own source text, so it can use nothing else in this file. */
function paint(
  { parentPort, workerData: given }: typeof import('node:worker_threads'),
  fs: typeof import('node:fs'),
): void {
  const startMs = performance.now();
  let detail = '';
  parentPort?.on('message', (text: string) => {
    detail = `: ${text}`;
  });
  setInterval(() => {
    const elapsedMs = performance.now() - startMs;
    const line = `${given.doing}${detail} (${Math.floor(elapsedMs / 1000)} s)`.slice(0, given.columns - 1);
    if (elapsedMs >= given.QUIET_MS) fs.writeSync(2, given.ERASE_LINE + line);
  }, given.REDRAW_MS);
}
