// Page tags and canaries. Each is one row of four words, kept in a plane beside the model's own.
import type { MarkKind } from '../protocol/operations';
import { pagesFor } from '../protocol/pages';
import { ROW_WORDS } from './layout';

/** The marks that some positions lie under, counted along their table. */
export function marksUnder(
  marks: MarkKind,
  position: number,
  count: number,
  pageTokens: number,
): { first: number; count: number } {
  if (marks === 'canary') return { first: position, count };
  const first = Math.floor(position / pageTokens);
  return { first, count: pagesFor(position + count, pageTokens) - first };
}

/** Never zero, which is a page with no tag. */
export function tagOf(request: number): number {
  return request + 1;
}

export function tagRows(request: number, pages: number): Int32Array {
  return new Int32Array(pages * ROW_WORDS).fill(tagOf(request));
}

/** The hash of a sequence up to and with this token. The twin of `chain` in verify.wgsl. */
export function chain(before: number, position: number, token: number): number {
  const mixed = Math.imul(before ^ token, 0x9e3779b1) + position + 1;
  return Math.imul(mixed ^ (mixed >>> 15), 0x85ebca6b);
}

/** A canary for each token: its position, itself, and the hash so far. */
export function canaryRows(hashBefore: number, position: number, tokens: ArrayLike<number>): Int32Array {
  const rows = new Int32Array(tokens.length * ROW_WORDS);
  for (let index = 0, hash = hashBefore; index < tokens.length; index++) {
    const token = tokens[index] as number;
    hash = chain(hash, position + index, token);
    rows[index * ROW_WORDS] = position + index;
    rows[index * ROW_WORDS + 1] = token;
    rows[index * ROW_WORDS + CANARY_HASH_WORD] = hash;
  }
  return rows;
}

export const CANARY_HASH_WORD = 2;
