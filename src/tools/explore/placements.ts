// Other traffic moves a router on, so a request that is not pinned may go to any worker. The search tries each that differs.

import type { Step } from '../../engine/engine';
import type { EngineConfig } from '../../protocol/config';
import { ofRole, rejectionOf } from '../../protocol/fleet';
import type { Pair, Role } from '../../protocol/workers';
import type { PlannedRequest } from '../../scenario/types';

export function placementsOf(
  arrival: Step,
  placed: readonly Pair[],
  requests: readonly PlannedRequest[],
  config: EngineConfig,
): Step[] {
  if (arrival.kind !== 'arrive') return [arrival];
  const choices = (role: Role): number[] => {
    const pin = arrival.placement.pins?.[role];
    if (pin !== undefined) return [pin];
    // Workers that are alike, and that no request has or is pinned to, stand for one another.
    const kinds = ofRole(config, role).map((worker, index) => {
      const singled =
        placed.some((pair) => pair[role] === worker.id) || requests.some((each) => each[`${role}Worker`] === index);
      return singled ? worker.id : `${worker.poolPages} ${rejectionOf(worker, config)}`;
    });
    return kinds.flatMap((kind, index) => (kinds.indexOf(kind) === index ? [index] : []));
  };
  return choices('prefill').flatMap((prefill) =>
    choices('decode').map((decode) => ({ ...arrival, placement: { ...arrival.placement, pins: { prefill, decode } } })),
  );
}
