import { KEY_BYTES, VALUE_BYTES } from '../../models/copy/constants';
import type { MarkKind } from '../../protocol/operations';
import { type PageTable, slotAt } from '../../protocol/pages';
import { ADLER_MODULUS, chain, MARK_WORDS } from '../marks';
import type { Pool } from './rows';

/** The twin of checksum.wgsl, in the plain serial form. */
export function checksum({ keys, values }: Pool, pageTokens: number, pages: PageTable): number {
  const planes = [
    [new Uint8Array(keys.buffer), KEY_BYTES],
    [new Uint8Array(values.buffer), VALUE_BYTES],
  ] as const;
  let [a, b] = [1, 0];
  for (let position = 0; position < pages.length * pageTokens; position++) {
    const slot = slotAt(pages, position, pageTokens);
    for (const [bytes, size] of planes) {
      for (let at = slot * size; at < (slot + 1) * size; at++) {
        a += bytes[at] as number;
        b += a;
      }
    }
    a %= ADLER_MODULUS;
    b %= ADLER_MODULUS;
  }
  return b * 0x10000 + a;
}

/** The twin of verify.wgsl. `rowAt` places the n-th mark of the sequence in the plane. */
export function verify(
  marks: MarkKind,
  plane: Int32Array,
  rows: number,
  rowAt: (index: number) => number,
  expected: number,
): boolean {
  let hash = 0;
  for (let index = 0; index < rows; index++) {
    const at = rowAt(index) * MARK_WORDS;
    if (marks === 'pageTags') {
      if (plane[at] !== expected) return false;
    } else {
      hash = chain(hash, index, plane[at + 1] as number);
      if (plane[at] !== index || plane[at + 2] !== (hash | 0)) return false;
    }
  }
  return marks === 'pageTags' || hash === expected;
}
