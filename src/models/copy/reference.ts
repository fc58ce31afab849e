import { CODE_LENGTH, KEY_ROWS, NO_CURSOR, ROW_WEIGHTS, scramble } from './circuit';

const SET_BITS = new Uint8Array(1 << CODE_LENGTH);
for (let bits = 1; bits < SET_BITS.length; bits++) SET_BITS[bits] = (SET_BITS[bits >> 1] as number) + (bits & 1);

/**
 * The first `count` tokens of the healthy answer. It works on a plain list of tokens, with no pages, rows or
 * kernels, so that it shares no mistake with the back ends that it is held against.
 */
export function denseReply(prompt: ArrayLike<number>, count: number): number[] {
  const tokens = new Uint16Array(prompt.length + count);
  tokens.set(prompt);
  const codes = tokens.map(scramble);
  let cursor = NO_CURSOR;
  for (let length = prompt.length; length < tokens.length; length++) {
    cursor = bestPosition(codes, length, cursor);
    tokens[length] = tokens[cursor] as number;
    codes[length] = codes[cursor] as number;
  }
  return Array.from(tokens.subarray(prompt.length));
}

function bestPosition(codes: Uint16Array, length: number, cursor: number): number {
  let best = 0;
  let bestScore = Number.NEGATIVE_INFINITY;
  // Scanning from just after the cursor, wrapping round, gives a tie to the first candidate seen.
  for (let seen = 0, position = cursor + 1; seen < length; seen++, position++) {
    if (position >= length) position = 0;
    let score = 0;
    for (let back = 1; back <= KEY_ROWS && back <= position; back++) {
      const differing = SET_BITS[(codes[position - back] as number) ^ (codes[length - back] as number)] as number;
      score += (ROW_WEIGHTS[back - 1] as number) * (CODE_LENGTH - 2 * differing);
    }
    if (score > bestScore) {
      bestScore = score;
      best = position;
    }
  }
  return best;
}
