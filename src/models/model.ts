import type { SlotPlane } from '../kv/layout';
import type { KvStore } from '../kv/store';
import type { PageTable } from '../protocol/page-table';
import type { WorkerId } from '../protocol/workers';

export interface Tokenizer {
  encode(text: string): number[];
  /** A token may hold part of a character, so text is put together from bytes. */
  bytesOf(token: number): Uint8Array;
  /** Begins every prompt, so it says nothing about anyone. */
  startToken: number;
}

/** One request's part in a forward pass. It names no request or tenant, and holds nothing from before `position`. */
export interface Sequence {
  table: PageTable;
  position: number;
  tokens: ArrayLike<number>;
  /** What the model returned with the last token, if there was one. */
  cursor?: number;
}

export interface ForwardBatch {
  sequences: readonly Sequence[];
  /** `none` only writes. `explained` also scores each page, which costs more to work out and to read back. */
  output: 'none' | 'token' | 'explained';
}

export interface Prediction {
  token: number;
  /** Positions of the sequence, the strongest first. */
  drewOn: readonly [number, ...number[]];
  cursor: number;
  /** For each page of the table, how well its best slot matched. */
  pageScores?: Int32Array;
}

/** All that a run needs of a language model. The engine and the store know none of it but the planes. */
export interface Model {
  /** What a slot holds. */
  planes: readonly SlotPlane[];
  /** What defences are charged for a slot. */
  slotBytes: number;
  tokenizer: Tokenizer;
  /** The first `count` tokens of the healthy answer, worked out with no pages. */
  reference(prompt: ArrayLike<number>, count: number): number[];
  /** Writes every sequence's slots through its table, then predicts each one's next token from what its table holds. */
  forward(store: KvStore, pool: WorkerId, batch: ForwardBatch): Promise<Prediction[]>;
}
