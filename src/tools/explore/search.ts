// Breadth-first search over every order of the real engine's steps.

import { inputError } from '../../base/errors';
import { count } from '../../base/format';
import type { Step } from '../../engine/engine';
import { symbolicBackend } from '../../kv/host/store';
import { copyModel } from '../../models/copy/model';
import type { EngineConfig } from '../../protocol/config';
import type { TraceEvent } from '../../protocol/events';
import { runLane } from '../../run/lane';
import type { PlannedRequest, Scenario } from '../../scenario/types';
import { type Assumptions, assumptionsFor } from './assumptions';
import { checkIfAtRest, type Violation } from './properties';
import { Stepper } from './stepper';

const MAX_REQUESTS = 6;
const MAX_POOL_PAGES = 256;

export interface SearchOptions {
  maxStates: number;
  /** A reply ends after this many tokens. The second is the first that decode reads its pages for. */
  replyTokens: number;
  /** Drops the assumptions that a hold outlasts the writes in flight, and a lease its first heartbeat. */
  holdsMayExpire: boolean;
  /** The search waits for a returned promise, and ends if this throws. */
  onProgress?(states: number): void | Promise<void>;
}

export const DEFAULT_SEARCH: SearchOptions = { maxStates: 1_000_000, replyTokens: 2, holdsMayExpire: false };

export interface Counterexample extends Violation {
  steps: { step: Step; events: TraceEvent[] }[];
}

export interface Exploration extends Omit<Assumptions, 'isRuledOut'> {
  result: 'violation' | 'exhausted' | 'incomplete';
  states: number;
  /** The search stopped at its cap. After a violation, a cross-tenant read may lie beyond it. */
  capped: boolean;
  /** A bad read that a plain run has and the search did not find. */
  outOfBounds: string | null;
  counterexample: Counterexample | null;
}

/** The way to a state, last step first. */
type Path = { step: Step; before: Path } | null;

export async function explore(
  config: EngineConfig,
  requests: readonly PlannedRequest[],
  options = DEFAULT_SEARCH,
): Promise<Exploration> {
  checkSize(config, requests);
  const { assumptions, notAssumed, isRuledOut } = assumptionsFor(config, requests, options.holdsMayExpire);
  const stepper = new Stepper(config, requests, options.replyTokens, isRuledOut);
  const { states, capped, found } = await search(stepper, options);
  const outOfBounds = found || capped ? null : await harmOnTheClock(config, requests);
  return {
    result: found ? 'violation' : capped || outOfBounds ? 'incomplete' : 'exhausted',
    states,
    capped,
    outOfBounds,
    assumptions,
    notAssumed,
    counterexample: found ? { ...found.violation, steps: await retrace(stepper, found.path) } : null,
  };
}

/** Stops at the first cross-tenant read. A lesser violation is kept, in case none turns up. */
async function search(stepper: Stepper, { maxStates, onProgress }: SearchOptions) {
  const { interner } = stepper;
  const seen = new Set([interner.keyOfWorld(stepper.start)]);
  let found: { violation: Violation; path: Path } | undefined;
  let frontier = [{ world: stepper.start, path: null as Path, steps: stepper.stepsFrom(stepper.start) }];
  while (frontier.length > 0) {
    const next: typeof frontier = [];
    for (const { world: from, path: before, steps: possible } of frontier) {
      await onProgress?.(seen.size);
      for (const step of possible) {
        const { world, violation } = await stepper.take(from, step);
        const path = { step, before };
        if (violation?.kind === 'cross-tenant-read')
          return { states: seen.size, capped: false, found: { violation, path } };
        found ??= violation && { violation, path };
        const known = seen.size;
        if (seen.add(interner.keyOfWorld(world)).size === known) continue;
        if (known >= maxStates) return { states: known, capped: true, found };
        const steps = stepper.stepsFrom(world);
        const flaw = found ? undefined : checkIfAtRest(world.evidence, steps, stepper.requests);
        found ??= flaw && { violation: flaw, path };
        next.push({ world, path, steps });
      }
    }
    frontier = next;
  }
  return { states: seen.size, capped: false, found };
}

/** The search cuts replies short, and a longer one takes more pages. So "exhausted" is checked against one whole run. */
async function harmOnTheClock(config: EngineConfig, requests: readonly PlannedRequest[]): Promise<string | null> {
  const served = await runLane({ config, model: copyModel, requests }, symbolicBackend);
  const harmed = served.find(({ report }) => report.badSlots > 0)?.report;
  return harmed
    ? `With whole replies and the scenario’s own timing, ${requests[harmed.request]?.id} reads slots not written for it.`
    : null;
}

async function retrace(stepper: Stepper, path: Path): Promise<Counterexample['steps']> {
  const steps: Step[] = [];
  for (let link = path; link; link = link.before) steps.unshift(link.step);
  const taken: Counterexample['steps'] = [];
  let world = stepper.start;
  for (const step of steps) {
    const transition = await stepper.take(world, step);
    taken.push({ step, events: transition.events });
    world = transition.world;
  }
  return taken;
}

export function refuseTraffic({ traffic }: Scenario): void {
  if (traffic) throw inputError('is too much for the search. List two or three requests instead.', 'traffic');
}

function checkSize(config: EngineConfig, requests: readonly PlannedRequest[]): void {
  if (requests.length > MAX_REQUESTS) {
    throw inputError(
      `The search takes up to ${MAX_REQUESTS} requests, and this has ${count(requests.length)}. Keep two or three.`,
    );
  }
  for (const { role, index, poolPages } of config.workers) {
    if (poolPages <= MAX_POOL_PAGES) continue;
    throw inputError(
      `is ${count(poolPages)} pages, and the search takes up to ${MAX_POOL_PAGES}. Scale it down.`,
      config[`${role}Workers`]?.[index]?.poolTokens ? `${role}Workers[${index}].poolTokens` : `${role}PoolTokens`,
    );
  }
}
