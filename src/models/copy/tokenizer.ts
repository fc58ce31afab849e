import ranks from 'gpt-tokenizer/bpeRanks/r50k_base';
import { encodeGenerator } from 'gpt-tokenizer/encoding/r50k_base';
import type { Tokenizer } from '../tokenizer';
import { START_GLYPH, START_TOKEN } from './circuit';

const NONE = new Set<string>();
const utf8 = new TextEncoder();

/** Merging is quadratic in the length of one unbroken run, so a very long run is cut into lengths of this. */
const UNBROKEN_RUN = /\S{256}|\s{256}/gu;

/** GPT-2's ids, shifted by one to leave room for the start token. */
export function tokenize(text: string): number[] {
  const tokens: number[] = [];
  for (const step of tokenizeInSteps(text)) tokens.push(...step);
  return tokens;
}

function* tokenizeInSteps(text: string): Iterable<number[]> {
  const cuts = Array.from(text.matchAll(UNBROKEN_RUN), (run) => run.index + run[0].length);
  for (const [index, start] of [0, ...cuts].entries()) {
    // Text that spells a special token is ordinary text.
    for (const ids of encodeGenerator(text.slice(start, cuts[index]), { disallowedSpecial: NONE }))
      yield ids.map((id) => id + 1);
  }
}

export function tokenBytes(token: number): Uint8Array {
  const piece = token === START_TOKEN ? START_GLYPH : ranks[token - 1];
  if (piece === undefined) throw new RangeError(`Token ${token} is not in the vocabulary`);
  return typeof piece === 'string' ? utf8.encode(piece) : Uint8Array.from(piece);
}

export const copyTokenizer: Tokenizer = {
  encode: tokenize,
  encodeInSteps: tokenizeInSteps,
  size: ranks.length + 1,
  bytesOf: tokenBytes,
  startTokens: [START_TOKEN],
  endTokens: new Set(),
  specialTokens: new Set(),
};
