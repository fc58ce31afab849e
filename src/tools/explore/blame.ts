// Which call of a user's policy led to a counterexample. This only explains: the search alone gives the verdict.

import { required } from '../../base/required';
import { partyOf, type Step } from '../../engine/engine';
import { builtInPolicy, type Decision, type Ending, type OwnPolicy } from '../../engine/policy';
import { NO_DEFENCES } from '../../protocol/config';
import type { TraceEvent } from '../../protocol/events';
import { roleOf } from '../../protocol/fleet';
import { countPages } from '../../protocol/pages';
import { cacheKeysOf } from '../../run/cache-keys';
import type { LaneJob } from '../../run/lane';
import { around } from '../../run/policy/open';
import type { Violation } from './properties';

export interface PolicyCall {
  decision: Decision;
  argument: unknown;
  answer: unknown;
}

export interface TakenStep {
  step: Step;
  events: TraceEvent[];
  calls: PolicyCall[];
}

export interface Blame extends PolicyCall {
  /** An index into the counterexample's steps. */
  step: number;
  /** For a cache key: the earlier call that gave the same key. */
  sameAs?: PolicyCall;
}

export function noting(policy: OwnPolicy, note: (call: PolicyCall) => void): OwnPolicy {
  return around(policy, (decision, argument, decide) => {
    const answer = decide();
    note({ decision, argument, answer });
    return answer;
  });
}

/** These come of a "no". All other harm comes of a "yes". */
const OF_REFUSING: Violation['kind'][] = ['healthy-refused', 'page-lost', 'no-answer'];

const ALL_FIXES = builtInPolicy('at-admission', {
  ...NO_DEFENCES,
  lengthCheck: true,
  deferredRelease: true,
  strictDrain: true,
});

/** The first "yes" where an engine with every fix says no, or the last "no" where it says yes. A timer is blamed last. */
export function blame({ kind }: Violation, steps: TakenStep[], job: LaneJob, policy: OwnPolicy): Blame | null {
  const calls = steps.flatMap(({ step: taken, calls }, step) => {
    // Prefill asks this about its own pages, which no client reads afterwards.
    const isAside = (call: PolicyCall): boolean =>
      roleOf(job.config, partyOf(taken)) === 'prefill' && (call.argument as Ending).event === 'aborted';
    return calls.filter((call) => !isAside(call)).map((call) => ({ step, ...call }));
  });
  const differs = ({ decision, argument, answer }: PolicyCall): boolean =>
    ALL_FIXES[decision](argument as never) !== answer;
  const isTimer = ({ argument }: PolicyCall): boolean => (argument as Ending).event === 'timer';
  if (OF_REFUSING.includes(kind)) {
    const refusals = calls.filter((call) => call.answer === false && differs(call));
    return refusals.findLast((call) => !isTimer(call)) ?? refusals.at(-1) ?? null;
  }
  const agreed = calls.filter(({ answer }) => answer === true);
  return blameKey(steps, job, policy) ?? agreed.find(differs) ?? agreed.find(isTimer) ?? null;
}

/** Where the last step is a hit in the cache: its first page whose key was also given for something else. */
function blameKey(steps: TakenStep[], { config, requests }: LaneJob, policy: OwnPolicy): Blame | undefined {
  const hit = steps.at(-1)?.events.find((event) => event.kind === 'reused');
  if (!hit || !('pages' in hit) || !policy.cacheKey) return undefined;
  const callsFor = (request: number): PolicyCall[] => {
    const calls: PolicyCall[] = [];
    cacheKeysOf(
      required(requests[request], 'request'),
      config,
      noting(policy, (call) => calls.push(call)),
    );
    return calls;
  };
  const cachers = steps.flatMap(({ events }) =>
    events.flatMap((event) => (event.kind === 'cached' ? event.request : [])),
  );
  const earlier = cachers.flatMap(callsFor);
  const equal = (one: unknown, other: unknown): boolean => JSON.stringify(one) === JSON.stringify(other);
  for (const call of callsFor(hit.request).slice(0, countPages(hit.pages))) {
    const sameAs = earlier.find(({ answer }) => equal(answer, call.answer));
    if (sameAs && !equal(sameAs.argument, call.argument)) return { step: steps.length - 1, ...call, sameAs };
  }
  return undefined;
}
