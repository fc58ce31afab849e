// Names for steps, so that an order of events can be stored in a scenario. Stored files depend on these names.

import { inputError } from '../base/errors';
import { quote } from '../base/format';
import { required } from '../base/required';
import type { Step } from '../engine/engine';
import type { FaultKind } from '../protocol/faults';
import type { PlannedRequest } from '../scenario/types';

/** Faults that are no step of their own. Whether they strike is settled when the request arrives. */
const STANDING_FAULTS: readonly FaultKind[] = ['prefill-rejects', 'lose-transfer', 'lose-drain-ack'];

export function arrivalOf(requests: readonly PlannedRequest[], request: number): Step & { kind: 'arrive' } {
  const { promptTokens, maxTokens, faults } = required(requests[request], 'request');
  return { kind: 'arrive', spec: { request, promptTokens, maxTokens }, faults: faults.map(({ kind }) => kind) };
}

/** An arrival with all its faults, then spared each subset of its standing ones. */
export function possibleArrivals(requests: readonly PlannedRequest[], request: number): Step[] {
  const arrivals = [arrivalOf(requests, request)];
  for (const spared of STANDING_FAULTS.filter((kind) => arrivals[0]?.faults.includes(kind))) {
    arrivals.push(
      ...arrivals.map((arrival) => ({ ...arrival, faults: arrival.faults.filter((kind) => kind !== spared) })),
    );
  }
  return arrivals;
}

export function nameStep(step: Step, requests: readonly PlannedRequest[]): string {
  if (step.kind === 'deliver') return `deliver ${step.from}>${step.to}`;
  if (step.kind === 'arrive') {
    const { id, faults } = required(requests[step.spec.request], 'request');
    const spared = faults.map(({ kind }) => kind).filter((kind) => !step.faults.includes(kind));
    return `arrive ${id}${spared.length > 0 ? ` without ${spared.join(', ')}` : ''}`;
  }
  const name = step.kind === 'expire' ? `expire-${step.side}` : step.kind;
  return 'request' in step ? `${name} ${requests[step.request]?.id}` : name;
}

export function findNamedStep(
  name: string,
  possible: Step[],
  requests: readonly PlannedRequest[],
  field: string,
): Step {
  const names = possible.map((step) => nameStep(step, requests));
  const step = possible[names.indexOf(name)];
  if (step) return step;
  const instead = names.length > 0 ? `What can: ${names.slice(0, 12).map(quote).join(', ')}.` : 'Nothing more can.';
  throw inputError(`${quote(name)} cannot happen at this point. ${instead}`, field);
}
