// From scores to a token, and to the positions that it drew on.

import { sum } from '../../base/collections';
import { inputError } from '../../base/errors';
import type { Prediction } from '../model';
import type { Continuation } from './passes';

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
