// What defines the copy model: its rows, its weights, and the code that stands for each token.

/** Starts every prompt, and is the placeholder that stands in for a rejected one. */
export const START_TOKEN = 0;
export const START_GLYPH = '▸';

/** A value row is a token's code: this many int8, each +1 or -1. A slot never written holds zeros. */
export const CODE_LENGTH = 16;

/** A key row is the value rows of this many positions before it, newest first. */
export const KEY_ROWS = 4;

/** Powers of 17, so that a match on a newer token outranks any match on all the older ones. */
export const ROW_WEIGHTS = [4913, 289, 17, 1] as const;

/** A page of keys is every slot's newest row, then every slot's second, and so on: neighbouring slots' rows lie together. */
export const KEY_PLANE = 'keys';
export const VALUE_PLANE = 'values';

/** The score of a key that equals the query. */
export const MAX_SCORE = CODE_LENGTH * ROW_WEIGHTS.reduce((sum: number, weight) => sum + weight, 0);

/** The cursor before any position has won. */
export const NO_CURSOR = -1;

/** An odd multiplier and its inverse modulo 2^16: they make the scramble one-to-one. */
export const SCRAMBLE = 40503;
export const UNSCRAMBLE = 30599;

/** A token's 16 code bits. Bit i set means that entry i of its value row is +1; clear means -1. */
export function scramble(token: number): number {
  const product = Math.imul(token + 1, SCRAMBLE) & 0xffff;
  return product ^ (product >>> 8);
}

export function unscramble(bits: number): number {
  return (Math.imul(bits ^ (bits >>> 8), UNSCRAMBLE) - 1) & 0xffff;
}
