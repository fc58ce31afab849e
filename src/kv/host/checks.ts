import type { MarkKind } from '../../protocol/operations';
import type { RunVisitor } from '../../protocol/page-table';
import { ROW_WORDS } from '../layout';
import { CANARY_HASH_WORD, chain } from '../marks';
import { ADLER_MODULUS } from '../store';
import type { HostPlane } from './planes';

/** Reducing this often keeps the sums exact. */
const REDUCE_EVERY_BYTES = 2 ** 11;

/** The twin of checksum.wgsl, in the plain serial form. */
export function adler32(pieces: Iterable<Int32Array>): number {
  let [a, b] = [1, 0];
  for (const words of pieces) {
    const bytes = new Uint8Array(words.buffer, words.byteOffset, words.byteLength);
    for (let start = 0; start < bytes.length; start += REDUCE_EVERY_BYTES) {
      for (let at = start; at < Math.min(bytes.length, start + REDUCE_EVERY_BYTES); at++) {
        a += bytes[at] as number;
        b += a;
      }
      a %= ADLER_MODULUS;
      b %= ADLER_MODULUS;
    }
  }
  return b * 0x10000 + a;
}

/** The twin of verify.wgsl. It takes the runs of a sequence's marks, in order from the first. */
export class MarkChecker {
  private hash = 0;
  private flawed = false;

  constructor(
    private readonly marks: MarkKind,
    private readonly plane: HostPlane,
    private readonly expected: number,
  ) {}

  readonly take: RunVisitor = (first, firstRow, count) => {
    const { plane } = this;
    for (let index = 0; index < count && !this.flawed; index++) {
      const at = (firstRow + index) * ROW_WORDS;
      if (this.marks === 'pageTags') {
        this.flawed = plane.wordAt(at) !== this.expected;
      } else {
        this.hash = chain(this.hash, first + index, plane.wordAt(at + 1));
        this.flawed = plane.wordAt(at) !== first + index || plane.wordAt(at + CANARY_HASH_WORD) !== this.hash;
      }
    }
  };

  isSound(): boolean {
    return !this.flawed && (this.marks === 'pageTags' || this.hash === this.expected);
  }
}
