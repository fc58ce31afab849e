// Which requests may arrive next, with which faults, and on which workers.

import type { Step } from '../../engine/engine';
import type { OwnPolicy } from '../../engine/policy';
import { isFleet, ofRole, rejectionOf } from '../../protocol/fleet';
import type { Pair, Role } from '../../protocol/workers';
import { possibleArrivals } from '../../run/arrivals';
import type { LaneJob } from '../../run/lane';
import type { Evidence } from './world';

export function arrivalsIn(job: LaneJob, policy: OwnPolicy): (evidence: Evidence) => Step[] {
  const { requests, config } = job;
  const choices = requests.map((_, request) => ({
    before: earlierThan(request, job),
    steps: possibleArrivals(requests, request, config, policy),
  }));
  return ({ answers, placed }) => {
    const hasArrived = (request: number): boolean => answers[request] !== undefined;
    const steps = choices.flatMap(({ before, steps }, request) =>
      !hasArrived(request) && before.every(hasArrived) ? steps : [],
    );
    return isFleet(config) ? steps.flatMap((arrival) => placementsOf(arrival, placed, job)) : steps;
  };
}

/**
 * The requests that arrive before this one in every run. One with no time waits for all that are listed before it,
 * so a request that is listed later, and has a time, may come on either side of it. The first waits for none.
 */
function earlierThan(request: number, { requests }: LaneJob): number[] {
  const timeOf = (index: number): number | undefined => requests[index]?.at ?? (index === 0 ? 0 : undefined);
  const time = timeOf(request);
  return [...requests.keys()].filter((other) => {
    if (time === undefined) return other < request;
    const otherTime = timeOf(other);
    return otherTime !== undefined && (otherTime < time || (otherTime === time && other < request));
  });
}

/** Other traffic moves a router on, so a request that is not pinned may go to any worker. This lists each that differs. */
function placementsOf(arrival: Step, placed: readonly Pair[], { requests, config }: LaneJob): Step[] {
  if (arrival.kind !== 'arrive') return [arrival];
  const choices = (role: Role): number[] => {
    const pin = arrival.placement.pins?.[role];
    if (pin !== undefined) return [pin];
    // Workers that are alike, and that no request has or is pinned to, stand for one another.
    const kinds = ofRole(config, role).map((worker) => {
      const singled =
        placed.some((pair) => pair[role] === worker.id) ||
        requests.some((each) => each[`${role}Worker`] === worker.index);
      return singled ? worker.id : `${worker.poolPages} ${rejectionOf(worker, config)}`;
    });
    return kinds.flatMap((kind, index) => (kinds.indexOf(kind) === index ? [index] : []));
  };
  return choices('prefill').flatMap((prefill) =>
    choices('decode').map((decode) => ({ ...arrival, placement: { ...arrival.placement, pins: { prefill, decode } } })),
  );
}
