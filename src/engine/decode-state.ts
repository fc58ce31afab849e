// What a decode worker remembers.

import { required } from '../base/required';
import type { Carry, Handoff, RequestError } from '../protocol/messages';
import type { PageTable } from '../protocol/page-table';
import type { WorkerConfig, WorkerId } from '../protocol/workers';
import { createPool, type PoolOwner } from './pool';

export interface DecodeRequest {
  request: number;
  /** The prefill worker that has the request's other half. */
  peer: WorkerId;
  /** Its place in the order of arrival, which is its place in a batch. */
  ticket: number;
  /** Decode's own idea of the length. It never learns prefill's. */
  promptTokens: number;
  maxTokens: number;
  /** It was rejected, and waits as a placeholder. Decode ends it before any token is written, so this one is harmless. */
  pendingRejection?: RequestError;
  /** Zero until prefill reports success, which brings the first token. */
  outputTokens: number;
  /** The latest token, which the next step writes. */
  carry?: Carry;
  table: PageTable;
  /** How many pages at the front of the table a fault has already freed. */
  freedPages: number;
  /** A canary that only logs does so once. */
  logged: boolean;
  /** Kept while decode pulls the pages, or works out its own checksum. */
  handoff?: Handoff;
  /** The pages of prefill's pool that it has yet to pull. */
  offered?: PageTable;
}

export interface DecodeWorker extends PoolOwner {
  requests: Map<number, DecodeRequest>;
  /** The admission queue, first in, first out. For a pull, a request joins it when its pages are offered. */
  preallocation: number[];
  /** The batch, oldest first. A request in neither list is waiting for its transfer. */
  running: number[];
  /** How many requests have pages. */
  admitted: number;
  /** Pages that admitted requests may yet take for their replies. */
  promisedPages: number;
  tickets: number;
}

export function createDecode(config: WorkerConfig): DecodeWorker {
  return {
    ...createPool(config),
    requests: new Map(),
    preallocation: [],
    running: [],
    admitted: 0,
    promisedPages: 0,
    tickets: 0,
  };
}

export function isRunning(entry: DecodeRequest | undefined): boolean {
  return entry !== undefined && entry.outputTokens > 0;
}

export function entryOf(worker: DecodeWorker, request: number | undefined): DecodeRequest {
  return required(worker.requests.get(required(request, 'queued request')), 'request on decode');
}
