// Cuts a batch into passes. A pass takes its tokens through every layer together, and so reads the weights once for all.

import { sum } from '../../base/collections';
import { inputError } from '../../base/errors';
import type { PageTable } from '../../protocol/page-table';
import type { ForwardBatch, Prediction } from '../model';
import type { Shape } from './shape';

/** No sequence is longer than its pool. */
export const MOST_POOL_TOKENS = 2 ** 16;
export const PASS_TOKENS = 64;
/** The scores that a pass keeps of one layer, for the credit of the tokens that predict: as many as one can need. */
export const passScores = ({ heads }: Shape): number => heads * MOST_POOL_TOKENS;

export interface PassToken {
  token: number;
  table: PageTable;
  position: number;
  adapter?: string;
  /** False where a fault has given a later token of the pass the same slot. The later one's write stands. */
  writes: boolean;
  /** The next token is wanted. */
  predicts: boolean;
}

export interface Continuation {
  token: number;
  /** For each position, its squared attention weights, summed over the heads of the layers that `isCredited`. */
  credit: Float32Array;
}

/** Early layers look everywhere. The later half shows where a token's words came from. */
export function isCredited({ layers }: Shape, layer: number): boolean {
  return layer >= Math.floor(layers / 2);
}

export function* passesOf({ sequences, output }: ForwardBatch, pageTokens: number): Iterable<PassToken[]> {
  let [pass, writers, credited] = [[] as PassToken[], new Map<number, PassToken>(), 0];
  for (const { table, position: first, tokens, adapter } of sequences) {
    for (let index = 0, position = first; index < tokens.length; index++, position++) {
      if (position >= MOST_POOL_TOKENS) throw new RangeError(`Position ${position} is past the longest sequence`);
      const predicts = output !== 'none' && index === tokens.length - 1;
      if (pass.length === PASS_TOKENS || (predicts && credited + position >= MOST_POOL_TOKENS)) {
        yield pass;
        [pass, writers, credited] = [[], new Map(), 0];
      }
      const entry = { token: tokens[index] as number, table, position, adapter, writes: true, predicts };
      const slot = table.slotAt(position, pageTokens);
      const earlier = writers.get(slot);
      if (earlier) earlier.writes = false;
      writers.set(slot, entry);
      pass.push(entry);
      if (predicts) credited += position + 1;
    }
  }
  if (pass.length > 0) yield pass;
}

// From scores to a token, and to the positions that it drew on.

/** Enough to leave several once the audit has dropped the reply's own slots, and those that merely soak attention up. */
const KEPT_POSITIONS = 32;

/** The first of the highest. */
export function argmax(scores: ArrayLike<number>): number {
  let best = 0;
  for (let index = 1; index < scores.length; index++) {
    if ((scores[index] as number) > (scores[best] as number)) best = index;
  }
  if (!Number.isFinite(scores[best])) throw inputError('Its numbers overflowed. The weights may be damaged.', 'model');
  return best;
}

export function predictionOf({ token, credit }: Continuation): Prediction {
  const ranked = [...credit.keys()].sort((a, b) => (credit[b] as number) - (credit[a] as number) || a - b);
  const total = sum([...credit]);
  const drewOn = ranked
    .slice(0, KEPT_POSITIONS)
    .map((position) => ({ position, weight: (credit[position] as number) / total }));
  return { token, position: ranked[0] as number, drewOn, cursor: 0 };
}
