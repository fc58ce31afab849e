import { count, plural } from '../../../base/format';
import { describeAnswer } from '../client';
import type { Conclusion, Prober } from '../prober';

const PLANTS = { most: 140, poolsFull: 1.5, failures: 3 };

/** A pool hands out stale pages only once it has wrapped. One marker fills it, so that whichever pages are read agree. */
export async function wrap(prober: Prober): Promise<Conclusion> {
  const [{ decode }, poolTokens] = [prober.known, prober.decodePoolTokens];
  const wanted = PLANTS.poolsFull * poolTokens;
  const marker = prober.markers.draw('A');
  const failures: string[] = [];
  let [planted, tokens] = [0, 0];
  while (tokens < wanted && planted < PLANTS.most && failures.length < PLANTS.failures) {
    const { longestServed } = prober.lengths;
    // Long prompts reach positions near the leaking one's. Short ones between them add openings, if the budget allows.
    const isShort = planted % 2 === 1 && wanted < 0.5 * longestServed * PLANTS.most;
    const length = (isShort ? 0.4 : 0.9) * longestServed;
    const answer = await prober.plant(marker, length);
    if (answer?.status === 200) {
      [planted, tokens] = [planted + 1, tokens + (answer.promptTokens ?? 0)];
    } else {
      failures.push(`A prompt of about ${count(Math.round(length))} tokens got ${describeAnswer(answer)}.`);
      prober.shortenAfter(answer, length);
    }
  }
  const detail = [
    `Tenant A planted a marker in ${plural(planted, 'prompt')}, ${count(tokens)} tokens in all, for a pool of ${count(poolTokens)}${decode ? '' : ' (assumed)'}.`,
    ...failures.slice(0, 1),
  ].join(' ');
  if (tokens >= poolTokens) return ['pass', detail];
  return ['inconclusive', failures.length < PLANTS.failures ? `${detail} The request budget cannot wrap it.` : detail];
}
