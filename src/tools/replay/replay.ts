import { checkAgainst, object, oneOf, whole } from '../../scenario/fields';
import { LIMITS, PAGE_SIZES } from '../../scenario/limits';
import { checkPools, pairOf, type ReplayFleet } from './fleet';
import { loadOf, type ReplayedLane, replayLane } from './lane';
import type { TrafficTrace } from './read/traffic';

export interface Replay {
  fleet: ReplayFleet;
  traffic: TrafficTrace;
  lanes: ReplayedLane[];
}

const poolTokens = whole(LIMITS.minPoolTokens, LIMITS.realPoolTokens);
const sizesSchema = object({
  contextTokens: whole(LIMITS.minPoolTokens, LIMITS.contextTokens),
  prefillPoolTokens: poolTokens,
  decodePoolTokens: poolTokens,
  pageTokens: oneOf(PAGE_SIZES),
});

/** One worker a side, from sizes that a user gave. */
export function checkPair(sizes: unknown): ReplayFleet {
  return checkPools(pairOf(checkAgainst(sizesSchema, sizes)));
}

/** `onProgress` may return a promise to wait for, and may throw to cancel. */
export async function replay(
  traffic: TrafficTrace,
  fleet: ReplayFleet,
  onProgress?: (fraction: number) => void | Promise<void>,
): Promise<Replay> {
  const load = loadOf(traffic.requests, fleet);
  let answered = 0;
  const onAnswer = onProgress && (() => onProgress(++answered / (2 * traffic.requests.length)));
  const lanes = [await replayLane('buggy', load, fleet, onAnswer), await replayLane('fixed', load, fleet, onAnswer)];
  return { fleet, traffic, lanes };
}
