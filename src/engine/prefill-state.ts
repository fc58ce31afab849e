// What a prefill worker remembers.

import { required } from '../base/required';
import type { Carry } from '../protocol/messages';
import type { PageTable } from '../protocol/page-table';
import type { PageRange } from '../protocol/pages';
import type { Party, WorkerConfig, WorkerId } from '../protocol/workers';
import type { EndFields } from './admission';
import { createPool, type PoolOwner } from './pool';

export interface PrefillRequest extends EndFields {
  request: number;
  /** The decode worker that has the request's other half. */
  peer: WorkerId;
  stage: 'admission' | 'waiting' | 'in-flight';
  /** Prefill's own idea of the length. Decode keeps another. */
  promptTokens: number;
  /** The cache key of each whole page. None where there is no cache. */
  keys: readonly number[];
  /** How many tokens the cache had, once it has been asked. They count as computed. */
  cachedTokens?: number;
  computedTokens: number;
  table: PageTable;
  /** Decode's pages, once it has named them. */
  handles: PageTable | null;
  /** The first token, which goes to decode with the report of success. */
  first?: { carry: Carry; stopped: boolean };
  checksum?: number;
}

interface Lease {
  readonly pages: readonly PageRange[];
  /** Decode's first heartbeat stands for all that follow, as no worker here ever crashes. It stops the timer. */
  readonly renewed: boolean;
}

export interface PrefillWorker extends PoolOwner {
  requests: Map<number, PrefillRequest>;
  /** The admission queue, first in, first out. */
  admission: number[];
  /** Admitted, and for a push, with handles to write to. The first runs to its end before the next begins. */
  ready: number[];
  /** Requests whose last write a decode worker is waiting to hear about. */
  draining: Map<number, Party>;
  leases: Map<number, Lease>;
}

export function createPrefill(config: WorkerConfig): PrefillWorker {
  return {
    ...createPool(config),
    requests: new Map(),
    admission: [],
    ready: [],
    draining: new Map(),
    leases: new Map(),
  };
}

export function entryOf(worker: PrefillWorker, request: number | undefined): PrefillRequest {
  return required(worker.requests.get(required(request, 'queued request')), 'request on prefill');
}
