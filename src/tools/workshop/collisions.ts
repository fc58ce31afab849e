// Looks for two pages that differ and that a policy gives one cache key. The explorer varies timing, and never prompts.

import { pick, seededRandom } from '../../base/random';
import { required } from '../../base/required';
import { cacheKeysOf } from '../../run/cache-keys';
import { openPolicy } from '../../run/policy/open';
import { jobOf, type Runnable, replan } from '../../run/scenario';
import type { Scenario } from '../../scenario/types';

type Request = Scenario['requests'][number];

/** Enough that keys of 16 bits nearly always collide. */
const RANDOM_PROMPTS = 600;
/** Each is one token. */
const WORDS = [' red', ' blue', ' green', ' gold', ' north', ' south', ' east', ' west'];
const MOST_WORDS = 64;

/** `collision` is a scenario that sends the two prompts, and then the second again. */
export async function findCollision(plan: Runnable, lane: number): Promise<{ pages: number; collision?: Runnable }> {
  const { scenario } = plan;
  const job = jobOf(plan, required(scenario.lanes[lane], 'lane'));
  const [{ config }, policy] = [job, await openPolicy(job.policy)];
  const first = required(scenario.requests[0], 'request');
  const variations = promptsLike(first.prompt, config.pageTokens, scenario.seed).map((prompt) => ({
    ...first,
    prompt,
  }));
  const candidates = [...scenario.requests, ...variations];
  const seen = new Map<number, { prefix: string; request: Request }>();
  for (const [index, planned] of sending(plan, candidates).requests.entries()) {
    const request = required(candidates[index], 'request');
    for (const [page, key] of (cacheKeysOf(planned, config, policy) ?? []).entries()) {
      const prefix = JSON.stringify([
        planned.tenant,
        planned.adapter,
        planned.cacheSalt,
        ...planned.tokens.subarray(0, (page + 1) * config.pageTokens),
      ]);
      const earlier = seen.get(key) ?? { prefix, request };
      seen.set(key, earlier);
      if (earlier.prefix === prefix) continue;
      // A later page is found only behind the ones before it, which the repeat has in the cache.
      const requests = [...new Set([earlier.request, request]), ...(page > 0 ? [request] : [])];
      return { pages: seen.size, collision: sending(plan, requests) };
    }
  }
  return { pages: seen.size };
}

function sending(plan: Runnable, requests: Request[]): Runnable {
  const names = ['first', 'second', 'repeat'];
  return replan(plan, {
    ...plan.scenario,
    requests: requests.map((request, index) => ({ ...request, id: names[index] ?? `r${index}`, at: undefined })),
    lanes: plan.scenario.lanes.map((lane) => ({ ...lane, schedule: undefined, expect: {} })),
  });
}

/** The prompt with each word changed, and with each pair of neighbours swapped. Then random prompts of one page. */
function promptsLike(prompt: string, pageTokens: number, seed: number): string[] {
  const words: string[] = prompt.match(/\s*\S+/g) ?? [];
  const random = seededRandom(seed, 0);
  const near = words
    .slice(0, MOST_WORDS)
    .flatMap((word, at) => [
      words.with(at, word === WORDS[0] ? ' blue' : ' red'),
      words.toSpliced(at, 2, ...words.slice(at, at + 2).reverse()),
    ]);
  const drawn = Array.from({ length: RANDOM_PROMPTS }, () =>
    Array.from({ length: pageTokens }, () => pick(random, WORDS)),
  );
  return [...near, ...drawn].map((each) => each.join(''));
}
