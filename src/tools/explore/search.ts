// Breadth-first search over every order of the real engine's steps.

import { didHarm } from '../../audit/report';
import { inputError } from '../../base/errors';
import { count, plural } from '../../base/format';
import type { Step } from '../../engine/engine';
import type { OwnPolicy } from '../../engine/policy';
import { cpuBackend, symbolicBackend } from '../../kv/host/store';
import type { EngineConfig } from '../../protocol/config';
import { hostPages, poolField } from '../../protocol/fleet';
import { type LaneJob, runLane } from '../../run/lane';
import { whichRefusesHealthy } from '../../run/policy/healthy';
import { openPolicy } from '../../run/policy/open';
import type { PlannedRequest, Scenario } from '../../scenario/types';
import { type Assumptions, assumptionsFor } from './assumptions';
import { type Blame, blame, type TakenStep } from './blame';
import { MAX_POOL_PAGES, MAX_REQUESTS } from './limits';
import { checkIfAtRest, type Doubts, type Violation } from './properties';
import { Replies } from './replies';
import { Stepper } from './stepper';

export interface SearchOptions {
  maxStates: number;
  /** The first pass cuts replies here. The second token is the first that decode reads its pages for. */
  replyTokens: number;
  /** Drops the assumptions that a hold outlasts the writes in flight, and a lease its first heartbeat. */
  holdsMayExpire: boolean;
  /** The search waits for a returned promise, and ends if this throws. */
  onProgress?(states: number): void | Promise<void>;
}

export const DEFAULT_SEARCH: SearchOptions = { maxStates: 1_000_000, replyTokens: 2, holdsMayExpire: false };

export interface Counterexample extends Violation {
  steps: TakenStep[];
  /** Null unless a call of the lane's own policy is to blame. */
  decidedBy: Blame | null;
}

export interface Exploration extends Omit<Assumptions, 'isRuledOut'> {
  result: 'violation' | 'exhausted' | 'incomplete';
  states: number;
  /** The search stopped at its cap. After a violation, a cross-tenant read may lie beyond it. */
  capped: boolean;
  /** Why a search that found nothing, and was not capped, still cannot vouch for the lane. */
  outOfBounds: string | null;
  /** The longest reply in the last pass, and whether no reply in it was cut. */
  replyTokens: number;
  wholeReplies: boolean;
  counterexample: Counterexample | null;
}

/** The way to a state, last step first. */
type Path = { step: Step; before: Path } | null;

/** Searches with short replies, which is quick. Where their length could matter, it searches again with whole ones. */
export async function explore(job: LaneJob, options = DEFAULT_SEARCH): Promise<Exploration> {
  const { config, requests } = job;
  checkSize(config, requests);
  const policy = await openPolicy(job.policy);
  const { assumptions, notAssumed, isRuledOut } = assumptionsFor(config, requests, options.holdsMayExpire, policy);
  const searchWith = async (replyTokens: number, statesBefore: number) => {
    const replies = new Replies(job, replyTokens);
    const stepper = new Stepper(job, policy, replies, isRuledOut);
    const { found, ...pass } = await search(stepper, options, statesBefore);
    const counterexample = found ? await retrace(stepper, found.violation, found.path) : null;
    return { ...pass, counterexample, replyTokens: replies.longest(), wholeReplies: !replies.cutsAny() };
  };
  let pass = await searchWith(options.replyTokens, 0);
  if (!pass.counterexample && !pass.capped && pass.doubts.pagesShared && !pass.wholeReplies)
    pass = await searchWith(Number.POSITIVE_INFINITY, pass.states);
  const { doubts, ...found } = pass;
  const isClear = !found.counterexample && !found.capped;
  const outOfBounds = isClear
    ? (unknownEnds(job, doubts) ?? untriedRefusal(policy) ?? (await harmInPlainRun(job)))
    : null;
  const result = found.counterexample ? 'violation' : isClear && !outOfBounds ? 'exhausted' : 'incomplete';
  return { result, ...found, outOfBounds, assumptions, notAssumed };
}

/** Stops at the first cross-tenant read. A lesser violation is kept, in case none turns up. */
async function search(stepper: Stepper, { maxStates, onProgress }: SearchOptions, statesBefore: number) {
  const { interner, job } = stepper;
  const seen = new Set([interner.keyOfWorld(stepper.start)]);
  const doubts: Doubts = {};
  let found: { violation: Violation; path: Path } | undefined;
  const outcome = (capped: boolean) => ({
    states: Math.min(maxStates, statesBefore + seen.size),
    capped,
    found,
    doubts,
  });
  let frontier = [{ world: stepper.start, path: null as Path, steps: stepper.stepsFrom(stepper.start) }];
  while (frontier.length > 0) {
    const next: typeof frontier = [];
    for (const { world: from, path: before, steps: possible } of frontier) {
      await onProgress?.(statesBefore + seen.size);
      for (const step of possible) {
        const { world, violation, doubts: raised } = await stepper.take(from, step);
        const path = { step, before };
        if (violation?.kind === 'cross-tenant-read') return { ...outcome(false), found: { violation, path } };
        found ??= violation && { violation, path };
        if (raised) Object.assign(doubts, raised);
        const known = seen.size;
        if (seen.add(interner.keyOfWorld(world)).size === known) continue;
        if (statesBefore + known >= maxStates) return outcome(true);
        const steps = stepper.stepsFrom(world);
        const flaw = found ? undefined : checkIfAtRest(world, steps, job.requests);
        found ??= flaw && { violation: flaw, path };
        next.push({ world, path, steps });
      }
    }
    frontier = next;
  }
  return outcome(false);
}

/** A trained model may end a reply at any token, and the search does not run it. */
function unknownEnds({ model, requests }: LaneJob, { pagesShared, partialFirstToken }: Doubts): string | null {
  const partial = requests[partialFirstToken ?? -1];
  if (!model.trained || !(pagesShared || partial)) return null;
  const why = partial
    ? `${partial.id} gets a first token that follows from only part of its prompt, which is a wrong 200 if the reply ends there`
    : 'In some orders a request’s pages are not its own alone, so harm may depend on where replies end';
  return `${why}. The search cannot tell where a trained model ends a reply. Try the lane with the copy model.`;
}

function untriedRefusal(policy: OwnPolicy): string | null {
  const name = whichRefusesHealthy(policy);
  return name
    ? `The policy’s ${name} turns away a healthy request, and this scenario has none like it. Add one.`
    : null;
}

/** The assumptions are about timing, and the scenario's own timing may break them. */
async function harmInPlainRun(job: LaneJob): Promise<string | null> {
  // The search loads no weights, and a schedule holds only where replies end as they did.
  const served = await (job.model.trained
    ? runLane({ ...job, schedule: undefined }, symbolicBackend)
    : runLane(job, cpuBackend));
  const harmed = served.find(({ report }) => didHarm(report))?.report;
  return harmed
    ? `A plain run of this lane gives ${job.requests[harmed.request]?.id} the verdict ${harmed.verdict}, so its timing breaks an assumption of the search. To drop those about timers, use kvlab explore --holds-may-expire.`
    : null;
}

async function retrace(stepper: Stepper, violation: Violation, path: Path): Promise<Counterexample> {
  const steps: Step[] = [];
  for (let link = path; link; link = link.before) steps.unshift(link.step);
  const taken: TakenStep[] = [];
  let world = stepper.start;
  for (const step of steps) {
    const transition = await stepper.take(world, step);
    taken.push({ step, events: transition.events, calls: transition.calls });
    world = transition.world;
  }
  return { ...violation, steps: taken, decidedBy: blame(violation, taken, stepper.job, stepper.policy) };
}

export function describeReplies(
  result: Exploration['result'],
  { replyTokens, wholeReplies }: Pick<Exploration, 'replyTokens' | 'wholeReplies'>,
): string {
  if (wholeReplies) return `Whole replies, of up to ${plural(replyTokens, 'token')}.`;
  const why = ' Longer ones add no harm here, because in every order each request has its decode pages to itself.';
  return `Replies cut at ${plural(replyTokens, 'token')}.${result === 'exhausted' ? why : ''}`;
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
  const pools = config.workers.map((worker) => ({ pages: worker.poolPages, field: poolField(worker, config) }));
  for (const { pages, field } of [...pools, { pages: hostPages(config), field: 'hostPoolTokens' }]) {
    if (pages > MAX_POOL_PAGES)
      throw inputError(`is ${count(pages)} pages, and the search takes up to ${MAX_POOL_PAGES}. Scale it down.`, field);
  }
}
