import ranks from 'gpt-tokenizer/bpeRanks/r50k_base';
import { encode } from 'gpt-tokenizer/encoding/r50k_base';
import type { Tokenizer } from '../tokenizer';
import { START_GLYPH, START_TOKEN } from './constants';

const utf8 = new TextEncoder();

/** Merging is quadratic in the length of one unbroken run, so a very long run is cut into lengths of this. */
const UNBROKEN_RUN = /\S{256}|\s{256}/gu;

/** GPT-2's ids, shifted by one to leave room for the start token. */
export function tokenize(text: string): number[] {
  const cuts = Array.from(text.matchAll(UNBROKEN_RUN), (run) => run.index + run[0].length);
  return [0, ...cuts].flatMap((start, index) =>
    // Text that spells a special token is ordinary text.
    encode(text.slice(start, cuts[index]), { disallowedSpecial: new Set() }).map((id) => id + 1),
  );
}

export function tokenBytes(token: number): Uint8Array {
  const piece = token === START_TOKEN ? START_GLYPH : ranks[token - 1];
  if (piece === undefined) throw new RangeError(`Token ${token} is not in the vocabulary`);
  return typeof piece === 'string' ? utf8.encode(piece) : Uint8Array.from(piece);
}

export const copyTokenizer: Tokenizer = {
  encode: tokenize,
  bytesOf: tokenBytes,
  startTokens: [START_TOKEN],
  endTokens: new Set(),
  specialTokens: new Set(),
};
