// What a replay comes to, in the words of both front ends.

import { count, plural, quote } from '../../base/format';
import { type Fate, fateIn, lengthBands, type WorkerSizes } from '../../engine/lengths';
import type { RuleSettings } from '../../protocol/rules';
import { countByTenant, elapsed, exposuresOf, isHarmed, victimsOf } from './exposures';
import { hasBug, limitOf, prefillAtRisk, type ReplayWorker, usableTokens } from './fleet';
import type { TracedRequest } from './read/file';
import { describeReading } from './read/summary';
import { NO_TENANT } from './read/tenants';
import type { TrafficTrace } from './read/traffic';
import type { Replay } from './replay';
import { routesOf } from './routes';

const LONG_WAIT_MS = 60_000;
const GUESSED_POOL =
  'The pool of a prefill worker with the bug is unknown, and may be smaller than replayed. Check the fleet again with its log.';

export interface Conclusion {
  result: 'harm' | 'cannot-tell' | 'clear';
  headline: string;
  /** Why the replay may have missed harm. */
  doubts: string[];
  /** How each file was read. */
  readings: string[];
  caveats: string[];
}

export function conclude(replay: Replay): Conclusion {
  const { files } = replay.traffic;
  const harmed = isHarmed(replay);
  const doubts = [
    ...files.flatMap(({ name, doubts }) => doubts.map((doubt) => `${name}: ${doubt}`)),
    ...(harmed ? [] : luckyRouting(replay)),
    ...(replay.fleet.scenario?.guessesPool ? [GUESSED_POOL] : []),
  ];
  const readings = files.map(describeReading);
  const result = harmed ? 'harm' : doubts.length > 0 ? 'cannot-tell' : 'clear';
  return { result, headline: headline(replay, result), doubts, readings, caveats: caveats(replay) };
}

function headline(replay: Replay, result: Conclusion['result']): string {
  if (result === 'clear') return 'No response would have read another tenant’s pages.';
  if (result === 'cannot-tell') return 'Cannot tell whether a response would have read another tenant’s pages.';
  const { length } = exposuresOf(replay);
  const { garbled = 0, stuck = 0 } = replay.lanes[0]?.verdicts ?? {};
  if (length === 0 && garbled === 0) return `${plural(stuck, 'request')} would never have been answered.`;
  if (length === 0)
    return `With the bug, ${plural(garbled, 'response')} would have been wrong, as the prompt’s pages were never sent.`;
  const victims = victimsOf(replay);
  return `With the bug, ${plural(length, 'response')} would have read ${plural(victims.length, 'request')} of ${plural(countByTenant(victims).length, 'tenant')}.`;
}

/** Counts the requests whose length meets this fate on some pair of workers that may have served them. */
function countOnSomePair(
  { fleet, traffic }: Replay,
  fate: Fate,
  rules: Pick<RuleSettings, 'rules' | 'reservedDecodeTokens'>,
): number {
  const routeOf = routesOf(fleet, traffic.requests);
  const { contextTokens, pageTokens, workers } = fleet;
  const sizesOf = (worker: ReplayWorker): WorkerSizes => ({ ...worker, poolTokens: usableTokens(fleet, worker) });
  const bands = workers.prefill
    .map(sizesOf)
    .map((prefill) =>
      workers.decode
        .map(sizesOf)
        .map((decode) => lengthBands({ ...rules, contextTokens, pageTokens, prefill, decode })),
    );
  const passes = (request: TracedRequest): boolean => {
    const route = routeOf(request);
    return route.prefill.some((p) =>
      route.decode.some((d) => fateIn(bands[p]?.[d] ?? [], request.promptTokens) === fate),
    );
  };
  // Every worker refuses what is over the context.
  const fits = ({ promptTokens, maxTokens }: TracedRequest): boolean => promptTokens + maxTokens <= fleet.contextTokens;
  return traffic.requests.filter((request) => fits(request) && passes(request)).length;
}

function luckyRouting(replay: Replay): string[] {
  const spared = countOnSomePair(replay, 'leaks', { rules: 'simple' });
  const risk = `${plural(spared, 'prompt')} over the limit of a prefill worker with the bug did no harm only by the luck of this routing`;
  return spared === 0 ? [] : [`${risk}. The trace does not say which workers served each: a worker column would.`];
}

function caveats(replay: Replay): string[] {
  const { traffic, fleet, lanes } = replay;
  const waitMs = Math.max(...lanes.map((lane) => lane.longestWaitMs));
  const workers = fleet.scenario ? 'this fleet' : 'one worker a side';
  return [
    overLimit(replay),
    ...aboutWorkers(replay),
    ...aboutTenants(traffic),
    traffic.files.length > 1 &&
      traffic.files.some(({ lineWith }) => lineWith.noDate) &&
      'The files’ times have no dates, and are taken to count from the same start.',
    lanes.some(({ verdicts }) => verdicts.garbled > 0) &&
      'Garbled responses were wrong, but read no stranger’s pages: those were empty or their own tenant’s, or the reply was one token. Pools start empty here, so a warm server could expose more.',
    `Simulated, on ${workers} with illustrative times: which requests were read is an estimate, so do not notify anyone from it. Exposed means that attention read the pages; what reached the reply is not known.`,
    waitMs > LONG_WAIT_MS &&
      `The workers could not keep up, and a request waited ${elapsed(waitMs)}. Times shown are arrivals.`,
  ].filter((line) => line !== false);
}

function overLimit({ fleet, traffic: { requests } }: Replay): string {
  const worker = prefillAtRisk(fleet);
  const limit = limitOf(fleet, worker);
  const over = requests.filter(({ promptTokens }) => promptTokens >= limit).length;
  const { prefill } = fleet.workers;
  const name = worker.name === undefined ? prefill.indexOf(worker) : quote(worker.name);
  const who = prefill.length > 1 ? `Prefill worker ${name}` : 'Prefill';
  return `${who} rejects a prompt of ${count(limit)} tokens or more: ${count(over)} of these ${count(requests.length)}.`;
}

function aboutWorkers(replay: Replay): (string | false)[] {
  const { fleet, traffic } = replay;
  const routed = traffic.requests.filter(({ worker }) => worker !== null).length;
  if (!fleet.scenario) return [routed > 0 && 'The worker column routes nothing, as no fleet was given.'];
  const { prefill, decode } = fleet.workers;
  const hanging = countOnSomePair(replay, 'hangs', fleet.scenario);
  const unrouted = traffic.requests.length - routed;
  return [
    `The fleet has ${count(prefill.length)} prefill and ${plural(decode.length, 'decode worker')}. In the buggy lane each runs its own engine, and the bug is in ${count(prefill.filter(hasBug).length)} of the prefill workers.`,
    prefill.length > 1 &&
      unrouted > 0 &&
      `No worker is named for ${plural(unrouted, 'request')}, so the router chose (${fleet.scenario.routing ?? 'round-robin'}).`,
    hanging > 0 && `SGLang could leave ${plural(hanging, 'prompt')} hanging, just under a limit. That is not replayed.`,
    fleet.scenario.hasDefences && 'The scenario’s defences are not replayed.',
  ];
}

function aboutTenants({ requests, tenants, tenantsInvented }: TrafficTrace): (string | false)[] {
  if (tenantsInvented)
    return [`The trace names no tenants, so tenants were invented (${count(tenants)}) and dealt out at random.`];
  const names = [...new Set(requests.map(({ tenant }) => tenant))];
  const unnamed = requests.filter(({ tenant }) => tenant === NO_TENANT).length;
  const damaged = names.find((name) => name.includes('\uFFFD'));
  return [
    tenants === 1 &&
      'Every request has the same tenant, so none can read a stranger’s pages. Is that the right column?',
    unnamed > 0 && `No tenant is named for ${plural(unnamed, 'request')}. Those count as one tenant, ${NO_TENANT}.`,
    new Set(names.map((name) => name.normalize().toLowerCase())).size < tenants &&
      'Some tenants differ only in letter case, or in how an accent is stored, and count as different.',
    damaged !== undefined &&
      `The tenant ${quote(damaged)} has a byte that could not be decoded, so two tenants may have merged. Save the whole file in one encoding.`,
  ];
}
