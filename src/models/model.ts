import type { SlotPlane, StoreLayout } from '../kv/layout';
import type { KvStore } from '../kv/store';
import type { EngineConfig } from '../protocol/config';
import type { Influence } from '../protocol/events';
import type { PageTable } from '../protocol/page-table';
import type { PoolId } from '../protocol/workers';
import type { Tokenizer } from './tokenizer';

/** One request's part in a forward pass. It names no request or tenant, and holds nothing from before `position`. */
export interface Sequence {
  table: PageTable;
  position: number;
  tokens: ArrayLike<number>;
  /** What the model returned with the last token, if there was one. */
  cursor?: number;
  /** Its weights, if they are not the base model's. */
  adapter?: string;
}

export interface ForwardBatch {
  sequences: readonly Sequence[];
  /** `none` only writes. `explained` also has the copy model score each page, which costs more to work out and to read back. */
  output: 'none' | 'token' | 'explained';
}

export interface Prediction {
  token: number;
  /** The position of the sequence that it drew on most. */
  position: number;
  /** From a trained model: those that it drew on most, the strongest first. */
  drewOn?: readonly Influence[];
  cursor: number;
  /** For each page of the table, how well its best slot matched. */
  pageScores?: Int32Array;
}

/** All that a run needs of a language model. The engine and the store know none of it but the planes. */
export interface Model {
  name: string;
  /** It works in floating point, which back ends round differently, and its tokens blend all that it reads. */
  trained: boolean;
  /** What a slot holds. */
  planes: readonly SlotPlane[];
  /** What defences are charged for a slot. */
  slotBytes: number;
  tokenizer: Tokenizer;
  hostMemory?: StoreLayout['hostMemory'];
  /** Throws if these pools are too large for it. */
  checkFits?(lanes: readonly EngineConfig[]): void;
  /** Loads what it needs, before any token is computed. */
  prepare?(): Promise<void>;
  /** Whether the dense reference, which has no pages, begins its answer this way. */
  isHealthyReply(prompt: ArrayLike<number>, reply: readonly number[], adapter?: string): boolean;
  /** Writes every sequence's slots through its table, then predicts each one's next token from what its table holds. */
  forward(store: KvStore, pool: PoolId, batch: ForwardBatch): Promise<Prediction[]>;
}
