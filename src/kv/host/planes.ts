import { ROW_WORDS } from '../layout';

/** A plane in this thread's memory. It holds zeros until it is written. */
export interface HostPlane {
  /** Not to be changed, or kept past the next write. */
  read(row: number, count: number): Int32Array;
  wordAt(index: number): number;
  write(row: number, words: Int32Array): void;
}

/** The same bytes as a GPU's buffer, which a model's CPU kernels work on in place. */
export class FlatPlane implements HostPlane {
  constructor(readonly words: Int32Array) {}

  read(row: number, count: number): Int32Array {
    return this.words.subarray(row * ROW_WORDS, (row + count) * ROW_WORDS);
  }

  wordAt(index: number): number {
    return this.words[index] as number;
  }

  write(row: number, words: Int32Array): void {
    this.words.set(words, row * ROW_WORDS);
  }
}

const BLOCK_WORDS = 32 * ROW_WORDS;
const BLANK_BLOCK = new Int32Array(BLOCK_WORDS);

/** A write replaces small blocks and never changes one, so the explorer's copies of a plane share most of it. */
export class ForkablePlane implements HostPlane {
  constructor(readonly blocks: Int32Array[]) {}

  static blank(rows: number): ForkablePlane {
    return new ForkablePlane(new Array(Math.ceil((rows * ROW_WORDS) / BLOCK_WORDS)).fill(BLANK_BLOCK));
  }

  fork(): ForkablePlane {
    return new ForkablePlane(this.blocks.slice());
  }

  read(row: number, count: number): Int32Array {
    const words = new Int32Array(count * ROW_WORDS);
    this.eachBlock(row, words.length, (block, offset, done, length) => {
      words.set((this.blocks[block] as Int32Array).subarray(offset, offset + length), done);
    });
    return words;
  }

  wordAt(index: number): number {
    return (this.blocks[Math.floor(index / BLOCK_WORDS)] as Int32Array)[index % BLOCK_WORDS] as number;
  }

  write(row: number, words: Int32Array): void {
    this.eachBlock(row, words.length, (block, offset, done, length) => {
      const changed = (this.blocks[block] as Int32Array).slice();
      changed.set(words.subarray(done, done + length), offset);
      this.blocks[block] = changed;
    });
  }

  private eachBlock(
    row: number,
    words: number,
    visit: (block: number, offset: number, done: number, length: number) => void,
  ): void {
    for (let done = 0; done < words; ) {
      const at = row * ROW_WORDS + done;
      const length = Math.min(words - done, BLOCK_WORDS - (at % BLOCK_WORDS));
      visit(Math.floor(at / BLOCK_WORDS), at % BLOCK_WORDS, done, length);
      done += length;
    }
  }
}
