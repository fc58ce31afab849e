// Breadth-first search over every order of the real engine's steps.

import { inputError } from '../../base/errors';
import { count } from '../../base/format';
import { required } from '../../base/required';
import { possibleSteps, type Step } from '../../engine/engine';
import type { EngineConfig } from '../../protocol/config';
import { poolPages } from '../../protocol/config';
import type { TraceEvent } from '../../protocol/events';
import type { Span } from '../../protocol/operations';
import { SIDES } from '../../protocol/pages';
import { possibleArrivals } from '../../run/schedule';
import { Simulation } from '../../run/simulation';
import type { PlannedRequest } from '../../scenario/types';
import { ALWAYS_ASSUMED, arrivalOrder, HOLD_ASSUMPTION, mayStillWrite, outlastsHold } from './assumptions';
import { checkIfAtRest, observeStep, type Violation } from './properties';
import { createWorld, forkWorld, StateNames, type World } from './world';

const MAX_REQUESTS = 4;
const MAX_POOL_PAGES = 256;

export interface SearchOptions {
  maxStates: number;
  /** A reply ends after this many tokens. The second is the first that decode reads its pages for. */
  replyTokens: number;
  /** Drops the assumption that a hold outlasts the writes in flight. */
  holdsMayExpire: boolean;
}

export const DEFAULT_SEARCH: SearchOptions = { maxStates: 1_000_000, replyTokens: 2, holdsMayExpire: false };

export interface Counterexample extends Violation {
  steps: { step: Step; events: TraceEvent[] }[];
}

export interface Exploration {
  result: 'violation' | 'exhausted' | 'incomplete';
  states: number;
  /** The search stopped at its cap. After a violation, a cross-tenant read may lie beyond it. */
  capped: boolean;
  assumptions: string[];
  /** Why the assumption about holds was not made, where a lane has holds. */
  notAssumed: string | null;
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
  const hasTimer = config.defences.deferredRelease && config.defences.holdMs !== null;
  const notAssumed = hasTimer ? whyHoldsMayExpire(config, requests, options) : null;
  const stepper = new Stepper(config, requests, options.replyTokens, notAssumed === null);
  const { states, capped, found } = await search(stepper, options.maxStates);
  return {
    result: found ? 'violation' : capped ? 'incomplete' : 'exhausted',
    states,
    capped,
    assumptions: hasTimer && notAssumed === null ? [...ALWAYS_ASSUMED, HOLD_ASSUMPTION] : ALWAYS_ASSUMED,
    notAssumed,
    counterexample: found ? { ...found.violation, steps: await stepper.retrace(found.path) } : null,
  };
}

/** Stops at the first cross-tenant read. A lesser violation is kept, in case none turns up. */
async function search(stepper: Stepper, maxStates: number) {
  const names = new StateNames();
  const start = createWorld(stepper.config);
  const seen = new Set([names.nameOf(start)]);
  let found: { violation: Violation; path: Path } | undefined;
  let frontier: { world: World; path: Path }[] = [{ world: start, path: null }];
  while (frontier.length > 0) {
    const next: typeof frontier = [];
    for (const { world: from, path: before } of frontier) {
      for (const step of stepper.stepsFrom(from)) {
        const world = forkWorld(from);
        const path = { step, before };
        const { violation } = await stepper.take(world, step);
        if (violation?.kind === 'cross-tenant-read')
          return { states: seen.size, capped: false, found: { violation, path } };
        found ??= violation && { violation, path };
        const name = names.nameOf(world);
        if (seen.has(name)) continue;
        if (seen.size >= maxStates) return { states: seen.size, capped: true, found };
        seen.add(name);
        const atRest = found ? undefined : checkIfAtRest(world, stepper.stepsFrom(world), stepper.requests);
        found ??= atRest && { violation: atRest, path };
        next.push({ world, path });
      }
    }
    frontier = next;
  }
  return { states: seen.size, capped: false, found };
}

class Stepper {
  private readonly arrivals: number[];

  constructor(
    readonly config: EngineConfig,
    readonly requests: readonly PlannedRequest[],
    private readonly replyTokens: number,
    private readonly holdsOutlastWrites: boolean,
  ) {
    this.arrivals = arrivalOrder(requests);
  }

  stepsFrom({ engine, answers }: World): Step[] {
    const steps = possibleSteps(engine).filter(
      (step) => !(step.kind === 'expire' && this.holdsOutlastWrites && mayStillWrite(engine, step.request)),
    );
    const next = this.arrivals.find((request) => answers[request] === undefined);
    return next === undefined ? steps : [...steps, ...possibleArrivals(this.requests, next)];
  }

  async take(world: World, step: Step): Promise<{ events: TraceEvent[]; violation: Violation | undefined }> {
    const endsReply = ({ request }: Span): boolean =>
      world.engine.decode.admitted.some(
        (entry) => entry.request === request && entry.outputTokens + 1 >= this.replyTokens,
      );
    const requestAt = (request: number): PlannedRequest => required(this.requests[request], 'request');
    const events = await new Simulation(world.engine, world.pools, requestAt, { endsReply }).take(step);
    return { events, violation: observeStep(world, events, this.requests) };
  }

  async retrace(path: Path): Promise<Counterexample['steps']> {
    const steps: Step[] = [];
    for (let link = path; link; link = link.before) steps.unshift(link.step);
    const world = createWorld(this.config);
    const taken: Counterexample['steps'] = [];
    for (const step of steps) taken.push({ step, events: (await this.take(world, step)).events });
    return taken;
  }
}

function whyHoldsMayExpire(
  config: EngineConfig,
  requests: readonly PlannedRequest[],
  options: SearchOptions,
): string | null {
  if (options.holdsMayExpire) return 'a hold may end at any time, as asked.';
  const slow = outlastsHold(config, requests);
  return slow ? `a hold may end at any time, because one batch of ${slow.id} takes longer than the hold.` : null;
}

function checkSize(config: EngineConfig, requests: readonly PlannedRequest[]): void {
  if (requests.length > MAX_REQUESTS) {
    throw inputError(
      `The search takes up to ${MAX_REQUESTS} requests, and this has ${count(requests.length)}. Keep two or three.`,
    );
  }
  for (const side of SIDES) {
    if (poolPages(config, side) <= MAX_POOL_PAGES) continue;
    throw inputError(
      `is ${count(poolPages(config, side))} pages, and the search takes up to ${MAX_POOL_PAGES}. Scale it down.`,
      `${side}PoolTokens`,
    );
  }
}
