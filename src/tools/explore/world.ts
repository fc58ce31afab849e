import type { Ledger } from '../../audit/ledger';
import { required } from '../../base/required';
import type { DecodeWorker } from '../../engine/decode-state';
import type { Engine } from '../../engine/engine';
import { workersIn } from '../../engine/engine';
import type { Link } from '../../engine/links';
import type { PoolOwner } from '../../engine/pool';
import type { PrefillWorker } from '../../engine/prefill-state';
import type { Router } from '../../engine/router';
import type { SymbolicStore } from '../../kv/host/store';
import type { Pair, Party } from '../../protocol/workers';

/** What the events so far add up to. */
export interface Evidence {
  readonly ledger: Ledger;
  /** For each request that has arrived, how many answers it has had. */
  readonly answers: number[];
  /** Where each went, in the order of arrival. */
  readonly placed: Pair[];
}

/** One state of the search: the real engine, its symbolic pools, and the audit's account of them. Never changed. */
export interface World {
  readonly engine: Engine;
  readonly store: SymbolicStore;
  readonly evidence: Evidence;
}

export type PartyState = Router | PrefillWorker | DecodeWorker;

export function stateOf(engine: Engine, party: Party): PartyState {
  return party === 'router'
    ? engine.router
    : required(
        workersIn(engine).find(({ id }) => id === party),
        'worker',
      );
}

export function withParty(engine: Engine, state: PartyState): Engine {
  const swap = <Worker extends PoolOwner>(worker: Worker): Worker =>
    'id' in state && worker.id === state.id ? (state as PoolOwner as Worker) : worker;
  const { config, router, prefills, decodes, links, wire, faults } = engine;
  return {
    config,
    router: 'id' in state ? router : state,
    prefills: prefills.map(swap),
    decodes: decodes.map(swap),
    links,
    wire,
    faults,
  };
}

/** A copy that a step of this party can be applied to. No other party can change, so those are shared. */
export function forkEngine(engine: Engine, party: Party): Engine {
  const fork = withParty(engine, forkParty(stateOf(engine, party)));
  return { ...fork, links: forkLinks(engine.links), wire: new Map(engine.wire), faults: new Map(engine.faults) };
}

export function forkLinks(links: readonly Link[]): Link[] {
  return links.map(({ from, to, queue, requests }) => ({
    from,
    to,
    queue: queue.slice(),
    requests: new Set(requests),
  }));
}

function forkParty(state: PartyState): PartyState {
  if (!('id' in state)) {
    return {
      open: new Map(state.open),
      unstarted: new Map(state.unstarted),
      turns: { ...state.turns },
      loads: new Map(state.loads),
      sentKeys: new Map(Array.from(state.sentKeys, ([worker, keys]) => [worker, new Set(keys)])),
    };
  }
  const { allocator, cache, holds } = state;
  const pool = {
    allocator: { ...allocator, free: [...allocator.free], released: [...allocator.released] },
    cache: { pageByKey: new Map(cache.pageByKey), entries: new Map(cache.entries), idle: new Set(cache.idle) },
    holds: new Map(holds),
  };
  const each = <Entry>(entries: Map<number, Entry>): Map<number, Entry> =>
    new Map(Array.from(entries, ([request, entry]) => [request, { ...entry }]));
  if ('running' in state) {
    return {
      ...state,
      ...pool,
      requests: each(state.requests),
      preallocation: [...state.preallocation],
      running: [...state.running],
    };
  }
  const { requests, admission, ready, draining, leases } = state;
  return {
    ...state,
    ...pool,
    requests: each(requests),
    admission: [...admission],
    ready: [...ready],
    draining: new Map(draining),
    leases: new Map(leases),
  };
}
