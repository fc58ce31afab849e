import type { Cost } from '../audit/cost';
import { count } from '../base/format';

export const COST_METHOD =
  'Our cost is what the defence adds, over four healthy requests of 4,000 to 16,000 tokens and one whose client leaves mid-transfer. ' +
  'For the salt the five share a cached opening of 2,000 tokens, and for the strict drain that one’s send fails. ' +
  'Page·ms is pages kept for a request that has ended, times how long. Times are simulated, so read them as proportions.';

/** What a defence adds to the undefended run. */
export function describeCost({ cost, undefended }: { cost: Cost; undefended: Cost }): string {
  const bytes = cost.bytesTouched - undefended.bytesTouched;
  const pageMs = cost.heldPageMs - undefended.heldPageMs;
  const slowdown = (wait: 'firstTokenMs' | 'outputTokenMs', name: string): string | false => {
    const share = (cost[wait] ?? 0) / (undefended[wait] ?? 1) - 1;
    return Math.abs(share) >= 0.0005 && `${name} ${share > 0 ? '+' : ''}${(100 * share).toFixed(1)}%`;
  };
  const parts = [
    slowdown('firstTokenMs', 'first token'),
    slowdown('outputTokenMs', 'later tokens'),
    bytes > 0 && `${bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} kB` : `${(bytes / 1e6).toFixed(1)} MB`} touched`,
    pageMs > 0 && `${count(pageMs)} page·ms held`,
  ];
  return parts.filter(Boolean).join(', ') || 'none simulated';
}
