// Names for steps, so that an order of events can be stored in a scenario. Stored files depend on these names.

import { inputError } from '../base/errors';
import { quote } from '../base/format';
import { required } from '../base/required';
import type { Engine, Step } from '../engine/engine';
import { partyOf, possibleSteps, queueSteps, requestSteps } from '../engine/engine';
import type { PlannedRequest } from '../scenario/types';
import { type Arrivals, possibleArrivals } from './arrivals';

export interface Schedule {
  steps: readonly string[];
  /** Where it stands in the scenario, for errors. */
  field: string;
  /** It was saved under another policy. The clock takes over at the first step that can no longer happen. */
  isLoose?: boolean;
}

export function nameStep(step: Step, requests: readonly PlannedRequest[]): string {
  if (step.kind === 'deliver') return `deliver ${step.from}>${step.to}`;
  if (step.kind === 'arrive') {
    const { id, faults } = required(requests[step.spec.request], 'request');
    const spared = [...new Set(faults.map(({ kind }) => kind))].filter((kind) => !step.faults.includes(kind));
    return `arrive ${id}${spared.length > 0 ? ` without ${spared.join(', ')}` : ''}`;
  }
  if (step.kind === 'land' && step.leg !== 'handoff') return `land-${step.leg} ${requests[step.request]?.id}`;
  // For the first worker of a role, `prefill-admit` stays as it is. For the next it is `prefill-1-admit`.
  const party = partyOf(step);
  const name = step.kind === 'expire' ? `expire-${party}` : step.kind.replace(/^prefill|^decode/, party);
  return 'request' in step ? `${name} ${requests[step.request]?.id}` : name;
}

/** Looks up each name once the step before it has been taken. */
export function* scheduledSteps(
  schedule: Schedule,
  requests: readonly PlannedRequest[],
  engine: Engine,
  arrivals: Arrivals,
): Generator<Step, undefined> {
  const indexes = new Map(requests.map(({ id }, index) => [id, index]));
  const arrivalsOf = (request: number): Step[] =>
    arrivals.hasArrived(request) ? [] : possibleArrivals(requests, request, engine.config, arrivals.policy);
  for (const [index, name] of schedule.steps.entries()) {
    // Only the request that is named need be asked. An id may itself hold the word "without".
    const subject = name.slice(name.indexOf(' ') + 1);
    const named = [subject, subject.slice(0, subject.lastIndexOf(' without '))].flatMap((id) => indexes.get(id) ?? []);
    const candidates = [
      ...queueSteps(engine),
      ...named.flatMap((request) => [...requestSteps(engine, request), ...arrivalsOf(request)]),
    ];
    const step = candidates.find((candidate) => nameStep(candidate, requests) === name);
    if (step) {
      yield step;
      continue;
    }
    if (schedule.isLoose) return;
    const possible = [...possibleSteps(engine), ...requests.flatMap((_, request) => arrivalsOf(request))].slice(0, 12);
    const instead = possible.map((other) => quote(nameStep(other, requests))).join(', ');
    throw inputError(
      `${quote(name)} cannot happen at this point. ${instead ? `What can: ${instead}.` : 'Nothing more can.'}`,
      `${schedule.field}[${index}]`,
    );
  }
}
