import { endedBadly } from '../../audit/report';
import { InputError } from '../../base/errors';
import { cpuBackend } from '../../kv/host/store';
import { isFleet } from '../../protocol/fleet';
import { configOf, type Runnable, replan, runScenario } from '../../run/scenario';
import { nameStep } from '../../run/schedule';
import { counterexampleTitle } from '../../scenario/edited';
import type { Lane, Scenario } from '../../scenario/types';
import { OPTIONAL_STEPS } from './properties';
import type { Counterexample, Exploration } from './search';

/** A scenario whose one lane takes the counterexample's steps, and expects what then happens on real tokens. */
export async function counterexampleScenario(
  plan: Runnable,
  lane: Lane,
  found: Counterexample,
  { replyTokens, wholeReplies }: Pick<Exploration, 'replyTokens' | 'wholeReplies'>,
): Promise<Scenario> {
  const events = found.steps.flatMap((step) => step.events);
  const wasCut = (request: number): boolean =>
    !wholeReplies &&
    events.some(
      (event) => event.kind === 'sent' && event.message.kind === 'finished' && event.message.request === request,
    ) &&
    events.filter((event) => event.kind === 'decoded' && event.requests.includes(request)).length === replyTokens - 1;
  const build = (keepStops: boolean): Scenario => ({
    ...plan.scenario,
    title: counterexampleTitle(plan.scenario.title),
    description: found.message,
    source: undefined,
    requests: plan.scenario.requests.map((listed, index) => {
      // Left in, the clock would inflict these once the schedule ends, and could hide the violation.
      const struck = (kind: string): boolean =>
        found.steps.some(({ step }) => step.kind === kind && 'request' in step && step.request === index);
      const request = {
        ...listed,
        ...pinsOf(found, index, isFleet(configOf(plan.scenario, lane))),
        faults: listed.faults.filter(({ kind }) => !OPTIONAL_STEPS.includes(kind) || struck(kind)),
      };
      // A reply that the search cut must end at the same token. The one that it ended on can run its course.
      if (wasCut(index) && !readsLast(found, index))
        return { ...request, maxTokens: Math.min(request.maxTokens, replyTokens), stop: undefined };
      return keepStops ? request : { ...request, stop: undefined };
    }),
    lanes: [{ ...lane, schedule: found.steps.map(({ step }) => nameStep(step, plan.requests)), expect: {} }],
  });
  // After a bad read the search does not know a reply's tokens, so a stop string could end it before its schedule does.
  return withExpectations(build(true), plan).catch((error) => {
    if (error instanceof InputError) return withExpectations(build(false), plan);
    throw error;
  });
}

/** The search chose its workers, and so the replay must not leave that to the router. */
function pinsOf({ steps }: Counterexample, request: number, inFleet: boolean) {
  const arrival = steps.find(({ step }) => step.kind === 'arrive' && step.spec.request === request)?.step;
  const pins = inFleet && arrival?.kind === 'arrive' && arrival.placement.pins;
  return pins ? { prefillWorker: pins.prefill, decodeWorker: pins.decode } : {};
}

function readsLast({ steps }: Counterexample, request: number): boolean {
  return steps.at(-1)?.events.some((event) => event.kind === 'decoded' && event.requests.includes(request)) ?? false;
}

async function withExpectations(scenario: Scenario, original: Runnable): Promise<Scenario> {
  const { lanes } = await runScenario(replan(original, scenario), cpuBackend);
  const harmed = lanes.flatMap((lane) => lane.requests).filter(endedBadly);
  const expect = Object.fromEntries(harmed.map(({ id, verdict }) => [id, verdict]));
  return { ...scenario, lanes: scenario.lanes.map((lane) => ({ ...lane, expect })) };
}
