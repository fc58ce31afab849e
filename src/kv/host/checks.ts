import type { MarkKind } from '../../protocol/operations';
import { ROW_WORDS } from '../layout';
import { CANARY_HASH_WORD, chain } from '../marks';
import { ADLER_MODULUS } from '../store';

/** The twin of checksum.wgsl, in the plain serial form. Each run of slots comes as its words in every plane. */
export function adler32(runs: Iterable<{ slots: number; planes: Int32Array[] }>): number {
  let [a, b] = [1, 0];
  for (const { slots, planes } of runs) {
    const planeBytes = planes.map((words) => new Uint8Array(words.buffer, words.byteOffset, words.byteLength));
    for (let slot = 0; slot < slots; slot++) {
      for (const bytes of planeBytes) {
        const size = bytes.length / slots;
        for (let at = slot * size; at < (slot + 1) * size; at++) {
          a += bytes[at] as number;
          b += a;
        }
      }
      a %= ADLER_MODULUS;
      b %= ADLER_MODULUS;
    }
  }
  return b * 0x10000 + a;
}

/** The twin of verify.wgsl. `runs` are the rows of a sequence's marks, in order from its first. */
export function areSound(marks: MarkKind, runs: readonly Int32Array[], expected: number): boolean {
  let [position, hash] = [0, 0];
  for (const rows of runs) {
    for (let at = 0; at < rows.length; at += ROW_WORDS, position++) {
      if (marks === 'pageTags') {
        if (rows[at] !== expected) return false;
      } else {
        hash = chain(hash, position, rows[at + 1] as number);
        if (rows[at] !== position || rows[at + CANARY_HASH_WORD] !== hash) return false;
      }
    }
  }
  return marks === 'pageTags' || hash === expected;
}
