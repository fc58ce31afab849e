// The layout of page tags and canaries. Each is one row of four words, kept in a plane beside the keys and values.
import { KEY_ROWS } from '../models/copy/constants';
import type { MarkKind, Span } from '../protocol/operations';
import { pagesFor } from '../protocol/pages';

export const MARK_WORDS = 4;
export const ROW_BYTES = 16;
export const ADLER_MODULUS = 65_521;

export type Plane = 'keys' | 'values' | MarkKind;

export function rowsPerPage(plane: Plane, pageTokens: number): number {
  return { keys: KEY_ROWS * pageTokens, values: pageTokens, canary: pageTokens, pageTags: 1 }[plane];
}

/** The rows of a plane of marks that a span covers, counted along its table. */
export function markedRows(
  marks: MarkKind,
  { position, count }: Span,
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

/** The twin of `chain` in verify.wgsl. */
export function chain(before: number, position: number, token: number): number {
  const mixed = Math.imul(before ^ token, 0x9e3779b1) + position + 1;
  return Math.imul(mixed ^ (mixed >>> 15), 0x85ebca6b) >>> 0;
}

/** The running hash of a sequence as one side believes it to be. */
export class CanaryChain {
  length = 0;
  hash = 0;

  /** A canary row for each token: its position, itself, and the hash so far. */
  extend(tokens: ArrayLike<number>): Uint32Array {
    const rows = new Uint32Array(tokens.length * MARK_WORDS);
    for (let index = 0; index < tokens.length; index++, this.length++) {
      const token = tokens[index] as number;
      this.hash = chain(this.hash, this.length, token);
      rows[index * MARK_WORDS] = this.length;
      rows[index * MARK_WORDS + 1] = token;
      rows[index * MARK_WORDS + 2] = this.hash;
    }
    return rows;
  }
}
