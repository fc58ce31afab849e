import { adapterRandom } from '../adapter';
import { readRow } from './matrix';
import type { PassToken } from './passes';
import type { Weights } from './weights';

/** Enough to change a reply's wording, and too little to spoil it. */
const MOST_CHANGE = 0.3;
const STEPS = 1_000;

/** An adapter scales each column of the embedding a little, which changes the keys and values of every layer. */
export function embeddingOf({ memory, embedding }: Weights, { token, adapter }: PassToken): Float32Array {
  const row = readRow(memory.buffer, embedding, token);
  if (adapter === undefined) return row;
  const random = adapterRandom(adapter);
  return row.map((number) => number * (1 + MOST_CHANGE * (random(2 * STEPS + 1) / STEPS - 1)));
}
