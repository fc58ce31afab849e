import type { Cost } from '../audit/cost';
import { count } from '../base/format';

export const COST_HEADINGS = ['Bytes touched', 'Pages held', 'First token', 'Later tokens'];

export const COST_METHOD =
  'Cost is what the defence adds, over four healthy requests of 4,000 to 16,000 tokens and one whose client leaves mid-transfer. ' +
  'Later tokens is the time from one output token to the next. Pages held is pages kept for a request that has ended, times how long. Times are simulated, so read them as proportions.';

/** What a defence adds to the undefended run, under each of the headings. */
export function describeCost(cost: Cost, undefended: Cost): string[] {
  const bytes = cost.bytesTouched - undefended.bytesTouched;
  const pageMs = cost.heldPageMs - undefended.heldPageMs;
  const slowdownOf = (wait: 'firstTokenMs' | 'outputTokenMs'): string => {
    const slowdown = (cost[wait] ?? 0) / (undefended[wait] ?? 1) - 1;
    return Math.abs(slowdown) < 0.0005 ? '–' : `${slowdown > 0 ? '+' : ''}${(100 * slowdown).toFixed(1)}%`;
  };
  return [
    bytes === 0 ? '–' : bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} kB` : `${(bytes / 1e6).toFixed(1)} MB`,
    pageMs <= 0 ? '–' : `${count(pageMs)} page·ms`,
    slowdownOf('firstTokenMs'),
    slowdownOf('outputTokenMs'),
  ];
}
