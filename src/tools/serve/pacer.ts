import { setImmediate as yieldToEventLoop } from 'node:timers/promises';

/** Timers are no finer than this, so a shorter wait is carried over to the next step. */
const SHORTEST_WAIT_MS = 1;
const YIELD_EVERY_MS = 5;

/** Ties simulated time to real time, so that replies stream and a client can hang up in the middle of one. */
export class Pacer {
  /** Simulated milliseconds to a real one. At infinity, nothing waits. */
  speed = Number.POSITIVE_INFINITY;
  private anchor = { simulatedMs: 0, realMs: performance.now() };
  private yieldedAtMs = 0;
  private interrupt: (() => void) | undefined;

  /** What simulated time it is by the wall clock, given that the engine has got to `reachedMs`. */
  nowMs(reachedMs: number): number {
    const aheadMs = Number.isFinite(this.speed) ? (performance.now() - this.anchor.realMs) * this.speed : 0;
    return Math.max(reachedMs, this.anchor.simulatedMs + aheadMs);
  }

  /** False if something came in first, which may change what is due next. */
  async reach(dueMs: number): Promise<boolean> {
    const realMs = performance.now();
    const waitMs = this.anchor.realMs + (dueMs - this.anchor.simulatedMs) / this.speed - realMs;
    if (waitMs >= SHORTEST_WAIT_MS) {
      await new Promise<void>((resume) => {
        const timer = setTimeout(resume, waitMs);
        this.interrupt = () => {
          clearTimeout(timer);
          resume();
        };
      });
      this.interrupt = undefined;
      return false;
    }
    // When the work is slower than the clock, the clock waits for it.
    if (waitMs <= 0) this.anchor = { simulatedMs: dueMs, realMs };
    if (realMs - this.yieldedAtMs > YIELD_EVERY_MS) {
      this.yieldedAtMs = realMs;
      await yieldToEventLoop();
    }
    return true;
  }

  wake(): void {
    this.interrupt?.();
  }
}
