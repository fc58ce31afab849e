import { count, plural } from '../base/format';
import { ofRole } from '../protocol/fleet';
import type { Role } from '../protocol/workers';
import { configOf, jobOf } from '../run/scenario';
import { nameStep } from '../run/schedule';
import type { Lane, Plan } from '../scenario/types';
import { narrate } from '../text/narration';
import { DEFAULT_SEARCH, type Exploration, explore, refuseTraffic, type SearchOptions } from '../tools/explore/search';
import type { ExploreOptions, ExploreReport, Scenario } from './contract';
import { loadPlan } from './models/open';
import { type GivenPolicy, laneNamed } from './policy';
import type { ReportProgress } from './progress';

export const SEARCH_RANGES = { replyTokens: [2, 64], maxStates: [1, 4_000_000] } as const;

export async function exploreLane(scenario: Scenario, options: ExploreOptions & GivenPolicy, progress: ReportProgress) {
  const { weights, policy, policyFile } = options;
  const plan = await loadPlan(scenario, { weights, policy, policyFile, backend: 'symbolic' }, progress);
  refuseTraffic(plan.scenario);
  const lane = laneNamed(plan.scenario, options.lane);
  const search: SearchOptions = {
    maxStates: options.maxStates ?? DEFAULT_SEARCH.maxStates,
    replyTokens: options.replyTokens ?? DEFAULT_SEARCH.replyTokens,
    holdsMayExpire: options.holdsMayExpire ?? DEFAULT_SEARCH.holdsMayExpire,
    onProgress: (states) => progress(() => `${plural(states, 'state')}, of at most ${count(search.maxStates)}`),
  };
  const exploration = await explore(jobOf(plan, lane), search);
  return { plan, lane, found: exploration.counterexample, report: reportOf(plan, lane, exploration, search) };
}

function reportOf(
  plan: Plan,
  lane: Lane,
  { counterexample, replyTokens, wholeReplies, ...exploration }: Exploration,
  options: SearchOptions,
): ExploreReport {
  const config = configOf(plan.scenario, lane);
  const pagesOf = (role: Role): number[] => ofRole(config, role).map(({ poolPages }) => poolPages);
  return {
    version: 1,
    lane: lane.name,
    ...exploration,
    bounds: {
      requests: plan.requests.length,
      prefillPages: Math.max(...pagesOf('prefill')),
      decodePages: Math.max(...pagesOf('decode')),
      prefillWorkers: pagesOf('prefill').length,
      decodeWorkers: pagesOf('decode').length,
      replyTokens,
      wholeReplies,
      maxStates: options.maxStates,
    },
    counterexample: counterexample && {
      kind: counterexample.kind,
      message: counterexample.message,
      steps: counterexample.steps.map(({ step, events }) => ({
        name: nameStep(step, plan.requests),
        what: narrate(plan.requests, events, true) || 'No page or message moves.',
      })),
      decidedBy: counterexample.decidedBy,
    },
  };
}
