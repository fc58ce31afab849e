// The checks that look for a way to beat an answer.

import { plural } from '../../base/format';
import { required } from '../../base/required';
import { jobOf, type Runnable } from '../../run/scenario';
import type { Scenario } from '../../scenario/types';
import { withExtras } from '../../text/extras';
import type { Blame } from '../explore/blame';
import { MAX_STATES_IN_PAGE } from '../explore/limits';
import { counterexampleScenario } from '../explore/save';
import { DEFAULT_SEARCH, explore, type SearchOptions } from '../explore/search';
import { findCollision } from './collisions';
import type { ChallengeCheck } from './schema';

export type SearchCheck = Extract<ChallengeCheck, { kind: 'explore' | 'collisions' }>;

export interface Searched {
  refusal: string | null;
  /** How much was tried, in words. */
  extent: string;
  assumptions: string[];
  counterexample?: { scenario: Scenario; decidedBy: Blame | null };
}

export async function searchFor(
  check: SearchCheck,
  plan: Runnable,
  onProgress: SearchOptions['onProgress'],
): Promise<Searched> {
  if (check.kind === 'explore')
    return everyOrder(plan, check.lane, { holdsMayExpire: check.holdsMayExpire, onProgress });
  const { pages, collision } = await findCollision(plan, check.lane);
  const extent = plural(pages, 'page');
  const assumptions = ['The keys were compared for a sample of pages, so a rare collision can be missed.'];
  if (!collision) return { refusal: null, extent, assumptions };
  const found = await everyOrder(collision, check.lane, { onProgress });
  const askers = new Set(collision.requests.map((request) => `the tenant “${request.tenant}”${withExtras(request)}`));
  const whose =
    askers.size > 1
      ? `: one for ${[...askers].join('; and one for ')}`
      : ', though their tokens or those before them differ';
  return { ...found, extent, refusal: `Two pages get one key${whose}. ${found.refusal ?? ''}`.trim() };
}

async function everyOrder(plan: Runnable, index: number, options: Partial<SearchOptions>): Promise<Searched> {
  const lane = required(plan.scenario.lanes[index], 'lane');
  const found = await explore(jobOf(plan, lane), { ...DEFAULT_SEARCH, maxStates: MAX_STATES_IN_PAGE, ...options });
  const { result, states, assumptions, outOfBounds, counterexample } = found;
  const extent = plural(states, 'state');
  if (!counterexample) {
    const doubt = `The search cannot tell. ${outOfBounds ?? `It stopped after ${extent}.`}`;
    return { refusal: result === 'exhausted' ? null : doubt, extent, assumptions };
  }
  const scenario = await counterexampleScenario(plan, lane, counterexample, found);
  const { message, decidedBy } = counterexample;
  return { refusal: message, extent, assumptions, counterexample: { scenario, decidedBy } };
}
