// How the search copies the engine's state, and how it tells two states apart.
// A field that is missing here would be shared between branches, or left out of a key, and the search would be unsound.
// So the types demand a shape for every field that is more than a number or a string: new state does not compile without one.

import { copyLedger, type Ledger, type PoolLedger } from '../../audit/ledger';
import type { ReceiverState, SenderState } from '../../engine/connector/connector';
import type { DecodeRequest, DecodeWorker } from '../../engine/decode';
import type { EngineState } from '../../engine/engine';
import type { HostTier } from '../../engine/host-tier';
import type { MessageQueue } from '../../engine/message-queues';
import { type Allocator, availablePages } from '../../engine/page-pool';
import type { PrefillRequest, PrefillWorker } from '../../engine/prefill';
import type { PrefixCache } from '../../engine/prefix-cache';
import type { Router } from '../../engine/router';
import type { PageTable } from '../../protocol/page-table';
import { sortPages } from '../../protocol/pages';

export interface Shape<T> {
  /** Changing the copy leaves the original as it was. */
  copy(value: T): T;
  /** As JSON, it is equal for two values only if they have the same future. */
  key(value: T): unknown;
}

/** A page table never changes, and spells itself out as JSON. */
type Scalar = string | number | boolean | null | undefined | PageTable;

/** The same type, if JSON keeps all of it. */
type AsJson<T> = T extends Scalar
  ? T
  : T extends ReadonlyMap<unknown, unknown> | ReadonlySet<unknown> | ((...args: never[]) => unknown)
    ? never
    : { [Key in keyof T]: AsJson<T[Key]> };

/** `immutable` is for plain data that is only ever replaced, so branches can share it. */
type ShapeOf<T> = Shape<T> | ([T] extends [AsJson<T>] ? ([T] extends [unknown[]] ? never : 'immutable') : never);

type Fields<T> = { [Key in keyof T as [T[Key]] extends [Scalar] ? never : Key]-?: ShapeOf<T[Key]> };

export function record<T extends object>(fields: Fields<T>): Shape<T> {
  const shaped = Object.entries(fields).filter(([, shape]) => shape !== 'immutable') as [keyof T, Shape<unknown>][];
  const each = (method: keyof Shape<T>) => (value: T) => {
    const result: Record<keyof T, unknown> = { ...value };
    for (const [field, shape] of shaped) result[field] = shape[method](value[field]);
    return result as T;
  };
  return { copy: each('copy'), key: each('key') };
}

/** For a map whose order does not matter. */
export function lookUp<Key extends string | number, T>(values: NoInfer<ShapeOf<T>>): Shape<Map<Key, T>> {
  const entries = (map: Map<Key, T>, method: keyof Shape<T>) =>
    Array.from(map, ([key, value]): [Key, T] => [key, values === 'immutable' ? value : (values[method](value) as T)]);
  return {
    copy: (map) => new Map(entries(map, 'copy')),
    key: (map) => entries(map, 'key').sort(([a], [b]) => (a < b ? -1 : 1)),
  };
}

export function list<T>(_items: NoInfer<ShapeOf<T>> & 'immutable'): Shape<T[]> {
  return { copy: (items) => items.slice(), key: (items) => items };
}

/** Its order is part of its key. */
const NUMBER_SET: Shape<Set<number>> = { copy: (set) => new Set(set), key: (set) => [...set] };

const CACHED_PAGES = {
  allocator: record<Allocator>({
    free: list('immutable'),
    // Released pages are sorted before any is used, so their order says nothing.
    released: { copy: (pages) => pages.slice(), key: sortPages },
  }),
  cache: record<PrefixCache>({ pageByKey: lookUp('immutable'), entries: lookUp('immutable'), evictable: NUMBER_SET }),
};

const PARTIES = {
  router: record<Router>({
    open: lookUp('immutable'),
    unstarted: lookUp('immutable'),
    nextWorker: 'immutable',
    loads: lookUp('immutable'),
    sentKeys: lookUp(NUMBER_SET),
  }),
  prefill: record<PrefillWorker>({
    pool: record<PrefillWorker['pool']>({ ...CACHED_PAGES, holds: lookUp('immutable') }),
    connectorState: record<SenderState>({
      handles: lookUp('immutable'),
      draining: lookUp('immutable'),
      leases: lookUp('immutable'),
    }),
    requests: lookUp(
      record<PrefillRequest>({
        finishedReason: 'immutable',
        pendingRejection: 'immutable',
        keys: 'immutable',
        hostKeys: 'immutable',
        awaits: 'immutable',
        first: 'immutable',
      }),
    ),
    bootstrapQueue: list('immutable'),
    waitingQueue: list('immutable'),
  }),
  decode: record<DecodeWorker>({
    pool: record<DecodeWorker['pool']>({ ...CACHED_PAGES, holds: lookUp('immutable'), gpuQueue: list('immutable') }),
    connectorState: record<ReceiverState>({ offers: lookUp('immutable') }),
    requests: lookUp(
      record<DecodeRequest>({ pendingRejection: 'immutable', lastToken: 'immutable', handoff: 'immutable' }),
    ),
    preallocQueue: list('immutable'),
    runningBatch: list('immutable'),
  }),
};

export type PartyState = Router | PrefillWorker | DecodeWorker;

export const shapeOfParty = ({ role }: PartyState): Shape<PartyState> => PARTIES[role];

/** What any party's step may read or change, other than the messages. */
export type CommonState = Omit<EngineState, 'router' | 'prefills' | 'decodes' | 'messageQueues'>;

const HOST = record<HostTier>({ ...CACHED_PAGES, unwritten: lookUp('immutable') });
/** Most lanes have none, and then it never changes. */
const hasNoPages = ({ allocator, cache }: HostTier): boolean => availablePages(allocator) + cache.entries.size === 0;

export const COMMON = record<CommonState>({
  kvTransfers: lookUp('immutable'),
  host: {
    copy: (host) => (hasNoPages(host) ? host : HOST.copy(host)),
    key: (host) => hasNoPages(host) || HOST.key(host),
  },
  faults: lookUp('immutable'),
});

export const MESSAGE_QUEUE = record<MessageQueue>({ messages: list('immutable'), requests: NUMBER_SET });

type Constant = 'pageTokens' | 'promptOf' | 'adapterOf' | 'poolIds' | 'pages';

export const LEDGER: Shape<Ledger> = {
  copy: copyLedger,
  key: ({ pools, latest, replies }): Record<Exclude<keyof Ledger, Constant>, unknown> => ({
    pools: Array.from(
      pools.values(),
      ({ slots, holders, cached, tables }): Record<Exclude<keyof PoolLedger, Constant>, unknown> => ({
        slots: slots.runs(),
        holders: holders.runs(),
        cached: cached.runs(),
        tables: BY_REQUEST.key(tables),
      }),
    ),
    latest: BY_REQUEST.key(latest),
    replies: BY_REQUEST.key(replies),
  }),
};

const BY_REQUEST = lookUp<number, unknown>({ copy: (value) => value, key: (value) => value });
