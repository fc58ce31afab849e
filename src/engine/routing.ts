// Which two workers get a request. The router goes only by what it has sent, and never asks a worker.

import { remembered } from '../base/collections';
import { required } from '../base/required';
import type { EngineConfig } from '../protocol/config';
import { ofRole } from '../protocol/fleet';
import type { Placement } from '../protocol/messages';
import type { Pair, Role, WorkerConfig, WorkerId } from '../protocol/workers';

export interface Routing {
  /** For each role, the index of the worker whose turn is next. */
  turns: Record<Role, number>;
  /** How many clients wait on each worker. */
  loads: Map<WorkerId, number>;
  /** Cache-aware: the keys sent to each prefill worker, oldest first, as many as its pool has pages. */
  sentKeys: Map<WorkerId, Set<number>>;
}

/** The defaults of SGLang's routers: `cache_threshold`, `balance_abs_threshold` and `balance_rel_threshold`. */
const CACHE_AWARE = { leastShare: 0.3, imbalance: 64, imbalanceRatio: 1.5 };

export function createRouting(): Routing {
  return { turns: { prefill: 0, decode: 0 }, loads: new Map(), sentKeys: new Map() };
}

export function choosePair(routing: Routing, { pins, keys = [] }: Placement, config: EngineConfig): Pair {
  const choose = (role: Role): WorkerId => {
    const workers = ofRole(config, role);
    const byCache = config.routing === 'cache-aware' && role === 'prefill' && workers.length > 1;
    const pin = pins?.[role];
    const worker =
      pin === undefined
        ? takeTurn(routing, role, workers, candidates(routing, workers, byCache ? keys : [], config))
        : required(workers[pin], 'pinned worker');
    if (byCache) noteKeys(routing, worker, keys);
    return worker.id;
  };
  return { prefill: choose('prefill'), decode: choose('decode') };
}

export function changeLoad({ loads }: Routing, pair: Pair, change: number): void {
  for (const worker of [pair.prefill, pair.decode]) loads.set(worker, (loads.get(worker) ?? 0) + change);
}

/** The workers that the policy likes equally well. */
function candidates(
  routing: Routing,
  workers: WorkerConfig[],
  keys: readonly number[],
  config: EngineConfig,
): WorkerConfig[] {
  if ((config.routing ?? 'round-robin') === 'round-robin') return workers;
  const loadOf = ({ id }: WorkerConfig): number => routing.loads.get(id) ?? 0;
  const [least, most] = [Math.min(...workers.map(loadOf)), Math.max(...workers.map(loadOf))];
  const unbalanced = most - least > CACHE_AWARE.imbalance && most > least * CACHE_AWARE.imbalanceRatio;
  const matches = workers.map(({ id }) => matchedPages(routing.sentKeys.get(id), keys));
  const longest = Math.max(...matches);
  const warm = !unbalanced && longest > keys.length * CACHE_AWARE.leastShare;
  const among = workers.filter((_, index) => !warm || matches[index] === longest);
  const lightest = Math.min(...among.map(loadOf));
  return among.filter((worker) => loadOf(worker) === lightest);
}

function takeTurn({ turns }: Routing, role: Role, workers: WorkerConfig[], among: WorkerConfig[]): WorkerConfig {
  const worker = required(among.find((each) => workers.indexOf(each) >= turns[role]) ?? among[0], `${role} worker`);
  turns[role] = (workers.indexOf(worker) + 1) % workers.length;
  return worker;
}

function matchedPages(sent: Set<number> | undefined, keys: readonly number[]): number {
  const miss = keys.findIndex((key) => !sent?.has(key));
  return miss < 0 ? keys.length : miss;
}

/** A prompt's last pages are forgotten first, as the worker evicts them first. */
function noteKeys({ sentKeys }: Routing, { id, poolPages }: WorkerConfig, keys: readonly number[]): void {
  const sent = remembered(sentKeys, id, () => new Set<number>());
  for (const key of keys.toReversed()) {
    sent.delete(key);
    sent.add(key);
  }
  for (const key of sent) {
    if (sent.size <= poolPages) break;
    sent.delete(key);
  }
}
