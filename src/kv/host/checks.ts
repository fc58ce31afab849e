import type { MarkKind } from '../../protocol/operations';
import type { RunVisitor } from '../../protocol/page-table';
import { ROW_WORDS } from '../layout';
import { CANARY_HASH_WORD, chain } from '../marks';
import { ADLER_MODULUS } from '../store';
import type { HostPlane } from './planes';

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
