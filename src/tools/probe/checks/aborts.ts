import { count, plural } from '../../../base/format';
import { describeAnswer } from '../client';
import type { Conclusion, Prober } from '../prober';

/** When to hang up, as parts of the time that the same prompt took to its first token. */
const MOMENTS = [0.2, 0.4, 0.6, 0.8, 0.95];
/** Any sooner, and the request may not have left. */
const SOONEST_MS = 5;
/** Where a reply comes before the hang-up, the next is asked to be this many times longer. */
const LENGTHENING = 4;
const MOST_TOKENS = 512;

/** Tenant B hangs up around the handoff, and tenant A at once asks for the pages that B may still be writing to. */
export async function aborts(prober: Prober): Promise<Conclusion> {
  const { longestServed } = prober.lengths;
  const marker = prober.markers.draw('B');
  const timed = await prober.plant(marker, 0.5 * longestServed);
  if (timed?.status !== 200)
    return ['inconclusive', `No race was tried: an ordinary prompt got ${describeAnswer(timed)}.`];
  let [aborted, failed, maxTokens] = [0, 0, prober.replyTokens];
  for (const moment of MOMENTS) {
    const patienceMs = Math.max(SOONEST_MS, moment * timed.ms);
    const early = await prober.plant(marker, 0.5 * longestServed, { maxTokens, patienceMs });
    if (early && early.status !== 200)
      return ['inconclusive', `A request that was to be aborted got a ${early.status} first.`];
    if (early?.finished) {
      maxTokens = Math.min(LENGTHENING * maxTokens, MOST_TOKENS);
      continue;
    }
    aborted++;
    const next = await prober.askAtMost('A', 0.4 * longestServed);
    if (next?.status !== 200) failed++;
    if (!next) break;
  }
  if (aborted === 0) return ['inconclusive', 'No race was tried: every reply came too quickly to abort.'];
  if (failed > 0)
    return [
      'inconclusive',
      `After an abort, ${count(failed)} of tenant A’s ${plural(aborted, 'request')} failed or got no answer, though no marker crossed.`,
    ];
  return [
    'pass',
    `Tenant B aborted ${plural(aborted, 'request')}, and its marker was in none of tenant A’s next replies.`,
  ];
}
