// What a replay comes to, in the words of both front ends.

import { count, plural, quote } from '../../base/format';
import { countByTenant, elapsed, exposuresOf, isHarmed, victimsOf } from './exposures';
import { hasBug, limitOf, prefillAtRisk } from './fleet';
import { describeReading } from './read/summary';
import { NO_TENANT } from './read/tenants';
import type { TrafficTrace } from './read/traffic';
import type { Replay } from './replay';
import { unseenHarm } from './unseen-harm';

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
  const unseen = unseenHarm(replay, harmed);
  const doubts = [
    ...files.flatMap(({ name, doubts }) => doubts.map((doubt) => `${name}: ${doubt}`)),
    ...(harmed ? [] : unseen),
    ...(replay.fleet.scenario?.guessesPool ? [GUESSED_POOL] : []),
  ];
  const result = harmed ? 'harm' : doubts.length > 0 ? 'cannot-tell' : 'clear';
  const readings = files.map(describeReading);
  return {
    result,
    headline: headline(replay, result),
    doubts,
    readings,
    caveats: caveats(replay, harmed ? unseen : []),
  };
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

function caveats(replay: Replay, unseen: string[]): string[] {
  const { traffic, fleet, lanes } = replay;
  const waitMs = Math.max(...lanes.map((lane) => lane.longestWaitMs));
  const workers = fleet.scenario ? 'this fleet' : 'one worker a side';
  return [
    overLimit(replay),
    ...unseen,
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
  const unrouted = traffic.requests.length - routed;
  return [
    `The fleet has ${count(prefill.length)} prefill and ${plural(decode.length, 'decode worker')}. In the buggy lane each runs its own engine, and the bug is in ${count(prefill.filter(hasBug).length)} of the prefill workers.`,
    prefill.length > 1 &&
      unrouted > 0 &&
      `No worker is named for ${plural(unrouted, 'request')}, so the router chose (${fleet.scenario.routing ?? 'round-robin'}).`,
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
    unnamed > 0 && `No tenant is named for ${plural(unnamed, 'request')}. Those count as one tenant, ${NO_TENANT}.`,
    new Set(names.map((name) => name.normalize().toLowerCase())).size < tenants &&
      'Some tenants differ only in letter case, or in how an accent is stored, and count as different.',
    damaged !== undefined &&
      `The tenant ${quote(damaged)} has a byte that could not be decoded, so two tenants may have merged. Save the whole file in one encoding.`,
  ];
}
