import { required } from '../../base/required';
import { jobOf, type Runnable } from '../../run/scenario';
import type { ScenarioFile } from '../../scenario/types';
import { MAX_STATES_IN_PAGE } from '../../tools/explore/limits';
import { counterexampleScenario } from '../../tools/explore/save';
import { DEFAULT_SEARCH, describeReplies, type Exploration, explore, refuseTraffic } from '../../tools/explore/search';

export interface Searched extends Pick<Exploration, 'result' | 'states' | 'outOfBounds' | 'assumptions'> {
  /** The searched lane takes the harmful order. The others run beside it, by the clock. */
  counterexample: ScenarioFile | null;
}

export async function searchLane(
  plan: Runnable,
  index: number,
  onProgress: (states: number) => Promise<void>,
): Promise<Searched> {
  refuseTraffic(plan.scenario);
  const lane = required(plan.scenario.lanes[index], 'lane');
  const found = await explore(jobOf(plan, lane), { ...DEFAULT_SEARCH, maxStates: MAX_STATES_IN_PAGE, onProgress });
  const { result, states, outOfBounds, assumptions, counterexample } = found;
  const saved = counterexample && (await counterexampleScenario(plan, lane, counterexample, found));
  const lanes = plan.scenario.lanes.map(
    ({ schedule: _, ...other }, at) => (at === index && saved?.lanes[0]) || { ...other, expect: {} },
  );
  return {
    result,
    states,
    outOfBounds,
    assumptions: [describeReplies(result, found), ...assumptions],
    counterexample: saved && { ...saved, lanes },
  };
}
