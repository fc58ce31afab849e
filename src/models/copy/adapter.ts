// Here an adapter flips the signs of some columns of the embedding, which is also the unembedding.
// Dot products among its own slots stay the same, and so does its healthy reply. Another adapter's slots match badly, and read as other tokens.
import { adapterRandom } from '../adapter';
import type { ForwardBatch, Prediction } from '../model';
import { CODE_LENGTH, scramble, unscramble } from './circuit';

/** The bits of a token's code that it flips. */
export function flippedBits(adapter: string | undefined): number {
  return adapter === undefined ? 0 : 1 + adapterRandom(adapter)(2 ** CODE_LENGTH - 1);
}

/** From a token to the id whose plain code is that token's flipped one, and also back. So the kernels need know no adapter. */
function flipper(adapter: string): (token: number) => number {
  const flipped = flippedBits(adapter);
  return (token) => unscramble(scramble(token) ^ flipped);
}

export async function forwardAdapted(
  batch: ForwardBatch,
  vocabulary: number,
  forward: (batch: ForwardBatch) => Prediction[] | Promise<Prediction[]>,
): Promise<Prediction[]> {
  const flips = batch.sequences.map(({ adapter }) => (adapter === undefined ? undefined : flipper(adapter)));
  const sequences = batch.sequences.map((sequence, index) => {
    const flip = flips[index];
    return flip ? { ...sequence, tokens: Uint16Array.from(sequence.tokens, flip) } : sequence;
  });
  return (await forward({ ...batch, sequences })).map((prediction, index) => {
    // There are more codes than tokens, and another adapter's slot may hold any.
    const token = (flips[index]?.(prediction.token) ?? prediction.token) % vocabulary;
    return { ...prediction, token };
  });
}
