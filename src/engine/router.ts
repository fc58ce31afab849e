// The router sends each request to one prefill worker and one decode worker, and gives the client its answer.
// It goes only by what it has sent and heard, and never asks a worker.

import { remembered } from '../base/collections';
import { required } from '../base/required';
import type { EngineConfig } from '../protocol/config';
import { ofRole } from '../protocol/fleet';
import { type Message, type Placement, type RequestError, type RequestSpec, statusOf } from '../protocol/messages';
import { type Pair, type Party, ROLES, type Role, type WorkerConfig, type WorkerId } from '../protocol/workers';
import type { RouterContext } from './context';

export interface Router {
  readonly role: 'router';
  /** Requests whose clients are still waiting. */
  open: Map<number, Pair>;
  /** Patient proxy: requests with no first token yet, whether or not their clients are still there. */
  unstarted: Map<number, Pair>;
  /** For each role, the index of the worker whose turn is next. */
  nextWorker: Readonly<Record<Role, number>>;
  /** How many clients wait on each worker. */
  loads: Map<WorkerId, number>;
  /** Cache-aware routing: the keys sent to each prefill worker, oldest first, as many as its pool has pages. */
  sentKeys: Map<WorkerId, Set<number>>;
}

export function createRouter(): Router {
  return {
    role: 'router',
    open: new Map(),
    unstarted: new Map(),
    nextWorker: { prefill: 0, decode: 0 },
    loads: new Map(),
    sentKeys: new Map(),
  };
}

/** Both workers get the whole request at once. Each validates it alone, against its own pool. */
export function arrive(router: Router, spec: RequestSpec, placement: Placement, context: RouterContext): void {
  const { config } = context;
  const pair = {
    prefill: chooseWorker(router, 'prefill', placement, config),
    decode: chooseWorker(router, 'decode', placement, config),
  };
  changeLoad(router, pair, 1);
  router.open.set(spec.request, pair);
  if (config.defences.patientProxy) router.unstarted.set(spec.request, pair);
  context.emit({ kind: 'arrived', ...spec, pair });
  const keys = config.prefixCache && { keys: placement.keys, hostKeys: placement.hostKeys };
  context.send(pair.prefill, { kind: 'request', ...spec, peer: pair.decode, ...keys });
  context.send(pair.decode, { kind: 'request', ...spec, peer: pair.prefill });
}

export function receive(router: Router, from: Party, message: Message, context: RouterContext): void {
  const { request } = message;
  const pair = router.open.get(request) ?? router.unstarted.get(request);
  // Some routers listen to decode alone, which goes on waiting for pages that will never come.
  if (context.config.routerCancels === false && from === pair?.prefill) return;
  router.unstarted.delete(request);
  if (!pair) return;
  const peer = from === pair.prefill ? pair.decode : pair.prefill;
  if (!router.open.has(request)) {
    // The client left, and the proxy has kept that to itself until now.
    context.send(message.kind === 'error' ? peer : pair.decode, { kind: 'abort', request });
  } else if (message.kind === 'finished') {
    answer(router, request, null, context);
  } else if (message.kind === 'error') {
    answer(router, request, message.error, context);
    context.send(peer, { kind: 'abort', request });
  }
}

export function disconnect(router: Router, request: number, context: RouterContext): void {
  const pair = required(router.open.get(request), 'open request');
  answer(router, request, { code: 'cancelled' }, context);
  if (router.unstarted.has(request)) return;
  for (const role of ROLES) context.send(pair[role], { kind: 'abort', request });
}

function answer(router: Router, request: number, error: RequestError | null, context: RouterContext): void {
  changeLoad(router, required(router.open.get(request), 'open request'), -1);
  router.open.delete(request);
  context.emit({ kind: 'answered', request, status: statusOf(error), error });
}

function changeLoad({ loads }: Router, pair: Pair, change: number): void {
  for (const worker of [pair.prefill, pair.decode]) loads.set(worker, (loads.get(worker) ?? 0) + change);
}

function chooseWorker(router: Router, role: Role, { pins, keys = [] }: Placement, config: EngineConfig): WorkerId {
  const workers = ofRole(config, role);
  const byCache = config.routing === 'cache-aware' && role === 'prefill' && workers.length > 1;
  const pin = pins?.[role];
  const worker =
    pin === undefined
      ? takeTurns(router, role, bestWorkers(router, workers, byCache ? keys : [], config), workers.length)
      : required(workers[pin], 'pinned worker');
  if (byCache) noteKeys(router, worker, keys);
  return worker.id;
}

/** The defaults of SGLang's routers: `cache_threshold`, `balance_abs_threshold` and `balance_rel_threshold`. */
const CACHE_AWARE = { leastShare: 0.3, imbalance: 64, imbalanceRatio: 1.5 };

/** The workers that the lane's `routing` likes equally well. */
function bestWorkers(
  router: Router,
  workers: WorkerConfig[],
  keys: readonly number[],
  config: EngineConfig,
): WorkerConfig[] {
  if ((config.routing ?? 'round-robin') === 'round-robin') return workers;
  const loadOf = ({ id }: WorkerConfig): number => router.loads.get(id) ?? 0;
  const [least, most] = [Math.min(...workers.map(loadOf)), Math.max(...workers.map(loadOf))];
  const unbalanced = most - least > CACHE_AWARE.imbalance && most > least * CACHE_AWARE.imbalanceRatio;
  const matches = workers.map(({ id }) => matchedPages(router.sentKeys.get(id), keys));
  const longest = Math.max(...matches);
  const warm = !unbalanced && longest > keys.length * CACHE_AWARE.leastShare;
  const among = workers.filter((_, index) => !warm || matches[index] === longest);
  const lightest = Math.min(...among.map(loadOf));
  return among.filter((worker) => loadOf(worker) === lightest);
}

function takeTurns(router: Router, role: Role, among: WorkerConfig[], workerCount: number): WorkerConfig {
  const worker = required(among.find(({ index }) => index >= router.nextWorker[role]) ?? among[0], `${role} worker`);
  router.nextWorker = { ...router.nextWorker, [role]: (worker.index + 1) % workerCount };
  return worker;
}

function matchedPages(sent: Set<number> | undefined, keys: readonly number[]): number {
  const miss = keys.findIndex((key) => !sent?.has(key));
  return miss < 0 ? keys.length : miss;
}

/** A prompt's last pages are forgotten first, as the worker evicts them first. */
function noteKeys({ sentKeys }: Router, { id, poolPages }: WorkerConfig, keys: readonly number[]): void {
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
