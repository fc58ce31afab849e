import { remembered, sum } from '../../base/collections';
import { required } from '../../base/required';
import type { MarkKind } from '../../protocol/operations';
import type { PageTable, RunVisitor } from '../../protocol/page-table';
import { fromRanges, movesBetween, type PageRange } from '../../protocol/pages';
import type { PoolId } from '../../protocol/workers';
import { checkPages, pagesIn, planeBytes, ROW_BYTES, ROW_WORDS, rowsPerPage, type StoreLayout } from '../layout';
import { CANARY_HASH_WORD, chain } from '../marks';
import { ADLER_MODULUS, type Backend, type KvStore, type MarkCheck, type PageCopy, type Stamp } from '../store';

/** Pools in this thread's memory. A plane exists only once it has been used. */
abstract class HostStore<Plane extends HostPlane> implements KvStore {
  constructor(
    readonly layout: StoreLayout,
    readonly pools: ReadonlyMap<PoolId, Map<string, Plane>> = new Map(layout.pools.map(({ id }) => [id, new Map()])),
  ) {}

  protected abstract createPlane(rows: number, pool: PoolId, name: string): Plane;

  plane(pool: PoolId, name: string): Plane {
    const planes = required(this.pools.get(pool), 'pool');
    return remembered(planes, name, () =>
      this.createPlane(planeBytes(this.layout, pool, name) / ROW_BYTES, pool, name),
    );
  }

  /** Visits the runs that some entries of a sequence make in a plane with `perPage` of them to a page. */
  eachRun(pool: PoolId, table: PageTable, first: number, count: number, perPage: number, visit: RunVisitor): void {
    const limit = pagesIn(this.layout, pool) * perPage;
    table.eachRun(first, count, perPage, (position, slot, slots) => {
      if (!(slot >= 0 && slot + slots <= limit)) checkPages(this.layout, pool, table.slice());
      visit(position, slot, slots);
    });
  }

  copy({ from, to, source, target, marks }: PageCopy): void {
    checkPages(this.layout, from, source);
    checkPages(this.layout, to, target);
    const moves = movesBetween(source, target);
    for (const name of [...this.layout.planes.map((plane) => plane.name), ...marks]) {
      const rows = rowsPerPage(this.layout, name);
      const [sourcePlane, targetPlane] = [this.plane(from, name), this.plane(to, name)];
      for (const move of moves) {
        targetPlane.write(move.to * rows, sourcePlane.read(move.from * rows, move.pages * rows));
      }
    }
  }

  clear(pool: PoolId, pages: readonly PageRange[]): void {
    checkPages(this.layout, pool, pages);
    for (const [name, plane] of this.pools.get(pool) ?? []) {
      const rows = rowsPerPage(this.layout, name);
      for (const [first, count] of pages) plane.write(first * rows, new Int32Array(count * rows * ROW_WORDS));
    }
  }

  async checksum(pool: PoolId, table: PageTable): Promise<number> {
    const pages = table.slice();
    checkPages(this.layout, pool, pages);
    return adler32(this.piecesOf(pool, fromRanges(pages)));
  }

  stamp(pool: PoolId, marks: MarkKind, stamps: readonly Stamp[]): void {
    for (const stamp of stamps) this.writeRows(pool, marks, stamp);
  }

  writeRows(pool: PoolId, name: string, { table, first, rows }: Stamp): void {
    const plane = this.plane(pool, name);
    this.eachRun(pool, table, first, rows.length / ROW_WORDS, rowsPerPage(this.layout, name), (index, row, count) => {
      const start = (index - first) * ROW_WORDS;
      plane.write(row, rows.subarray(start, start + count * ROW_WORDS));
    });
  }

  async verify(pool: PoolId, marks: MarkKind, checks: readonly MarkCheck[]): Promise<boolean[]> {
    const plane = this.plane(pool, marks);
    return checks.map(({ table, count, expected }) => {
      const checker = new MarkChecker(marks, plane, expected);
      this.eachRun(pool, table, 0, count, rowsPerPage(this.layout, marks), checker.take);
      return checker.isSound();
    });
  }

  async read(pool: PoolId, name: string): Promise<Int32Array> {
    return this.plane(pool, name)
      .read(0, planeBytes(this.layout, pool, name) / ROW_BYTES)
      .slice();
  }

  destroy(): void {
    // The garbage collector frees typed arrays.
  }

  private *piecesOf(pool: PoolId, pages: readonly number[]): Iterable<Int32Array> {
    const planes = this.layout.planes.map(
      ({ name }) => [this.plane(pool, name), rowsPerPage(this.layout, name)] as const,
    );
    for (const page of pages) for (const [plane, rows] of planes) yield plane.read(page * rows, rows);
  }
}

export class CpuStore extends HostStore<FlatPlane> {
  private readonly memories = new Map<PoolId, Uint8Array>();

  protected createPlane(rows: number, pool: PoolId, name: string): FlatPlane {
    const { planes, hostMemory } = this.layout;
    const index = planes.findIndex((plane) => plane.name === name);
    if (!hostMemory || index < 0) return new FlatPlane(new Int32Array(rows * ROW_WORDS));
    const bytesOf = (some: typeof planes): number =>
      sum(some.map((plane) => planeBytes(this.layout, pool, plane.name)));
    const { buffer, byteOffset } = remembered(this.memories, pool, () => hostMemory(bytesOf(planes)));
    return new FlatPlane(new Int32Array(buffer, byteOffset + bytesOf(planes.slice(0, index)), rows * ROW_WORDS));
  }
}

export class SymbolicStore extends HostStore<ForkablePlane> {
  protected createPlane(rows: number): ForkablePlane {
    return ForkablePlane.blank(rows);
  }

  fork(): SymbolicStore {
    const pools = new Map<PoolId, Map<string, ForkablePlane>>();
    for (const [pool, planes] of this.pools) {
      pools.set(pool, new Map(Array.from(planes, ([name, plane]) => [name, plane.fork()])));
    }
    return new SymbolicStore(this.layout, pools);
  }
}

/** The same bytes as the GPU holds, in typed arrays. */
export const cpuBackend: Backend = { name: 'cpu', createStore: (layout) => new CpuStore(layout) };

/** For runs that compute no tokens: see models/symbolic.ts. */
export const symbolicBackend: Backend = { name: 'symbolic', createStore: (layout) => new SymbolicStore(layout) };

/** A plane in this thread's memory. It holds zeros until it is written. */
interface HostPlane {
  /** Not to be changed, or kept past the next write. */
  read(row: number, count: number): Int32Array;
  wordAt(index: number): number;
  write(row: number, words: Int32Array): void;
}

/** The same bytes as a GPU's buffer, which a model's CPU kernels work on in place. */
class FlatPlane implements HostPlane {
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
class ForkablePlane implements HostPlane {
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

/** Reducing this often keeps the sums exact. */
const REDUCE_EVERY_BYTES = 2 ** 11;

/** The twin of checksum.wgsl, in the plain serial form. */
function adler32(pieces: Iterable<Int32Array>): number {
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
class MarkChecker {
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
