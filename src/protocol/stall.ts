import type { WorkerId } from './workers';

/** Where a request that was never answered was waiting, when nothing more could happen. */
export interface Stall {
  worker: WorkerId;
  /** In `handshake` it waits for its peer's first message, and in `transfer` for its pages. */
  queue: 'handshake' | 'waiting' | 'prealloc' | 'transfer';
  /** In `waiting` and `prealloc`, which wait for room. */
  shortage?: Shortage;
}

/** Why the first request of a queue cannot begin. All behind it wait too. */
export interface Shortage {
  first: number;
  /** Its prompt's length, as this worker sees it. */
  promptTokens: number;
  neededTokens: number;
  availableTokens: number;
  /** Whether an empty pool would have room for it. If so, others are keeping that room. */
  fitsAlone: boolean;
  /** The requests that have pages of the pool, and whether any of those is in a hold. */
  keptBy: number[];
  hasHolds: boolean;
}
