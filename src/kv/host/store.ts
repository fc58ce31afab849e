import { remembered, sum } from '../../base/collections';
import { required } from '../../base/required';
import type { MarkKind } from '../../protocol/operations';
import type { PageTable, RunVisitor } from '../../protocol/page-table';
import type { PageRange } from '../../protocol/pages';
import { fromRanges, movesBetween } from '../../protocol/pages';
import type { WorkerId } from '../../protocol/workers';
import type { StoreLayout } from '../layout';
import { checkPages, pagesIn, planeBytes, ROW_BYTES, ROW_WORDS, rowsPerPage } from '../layout';
import type { Backend, KvStore, MarkCheck, PageCopy, Stamp } from '../store';
import { adler32, MarkChecker } from './checks';
import type { HostPlane } from './planes';
import { FlatPlane, ForkablePlane } from './planes';

/** Pools in this thread's memory. A plane exists only once it has been used. */
abstract class HostStore<Plane extends HostPlane> implements KvStore {
  constructor(
    readonly layout: StoreLayout,
    readonly pools: ReadonlyMap<WorkerId, Map<string, Plane>> = new Map(
      layout.workers.map(({ id }) => [id, new Map()]),
    ),
  ) {}

  protected abstract createPlane(rows: number, pool: WorkerId, name: string): Plane;

  plane(pool: WorkerId, name: string): Plane {
    const planes = required(this.pools.get(pool), 'pool');
    return remembered(planes, name, () =>
      this.createPlane(planeBytes(this.layout, pool, name) / ROW_BYTES, pool, name),
    );
  }

  /** Visits the runs that some entries of a sequence make in a plane with `perPage` of them to a page. */
  eachRun(pool: WorkerId, table: PageTable, first: number, count: number, perPage: number, visit: RunVisitor): void {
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

  clear(pool: WorkerId, pages: readonly PageRange[]): void {
    checkPages(this.layout, pool, pages);
    for (const [name, plane] of this.pools.get(pool) ?? []) {
      const rows = rowsPerPage(this.layout, name);
      for (const [first, count] of pages) plane.write(first * rows, new Int32Array(count * rows * ROW_WORDS));
    }
  }

  async checksum(pool: WorkerId, table: PageTable): Promise<number> {
    const pages = table.slice();
    checkPages(this.layout, pool, pages);
    return adler32(this.piecesOf(pool, fromRanges(pages)));
  }

  stamp(pool: WorkerId, marks: MarkKind, stamps: readonly Stamp[]): void {
    for (const stamp of stamps) this.writeRows(pool, marks, stamp);
  }

  writeRows(pool: WorkerId, name: string, { table, first, rows }: Stamp): void {
    const plane = this.plane(pool, name);
    this.eachRun(pool, table, first, rows.length / ROW_WORDS, rowsPerPage(this.layout, name), (index, row, count) => {
      const start = (index - first) * ROW_WORDS;
      plane.write(row, rows.subarray(start, start + count * ROW_WORDS));
    });
  }

  async verify(pool: WorkerId, marks: MarkKind, checks: readonly MarkCheck[]): Promise<boolean[]> {
    const plane = this.plane(pool, marks);
    return checks.map(({ table, count, expected }) => {
      const checker = new MarkChecker(marks, plane, expected);
      this.eachRun(pool, table, 0, count, rowsPerPage(this.layout, marks), checker.take);
      return checker.isSound();
    });
  }

  async read(pool: WorkerId, name: string): Promise<Int32Array> {
    return this.plane(pool, name)
      .read(0, planeBytes(this.layout, pool, name) / ROW_BYTES)
      .slice();
  }

  destroy(): void {
    // The garbage collector frees typed arrays.
  }

  private *piecesOf(pool: WorkerId, pages: readonly number[]): Iterable<Int32Array> {
    const planes = this.layout.planes.map(
      ({ name }) => [this.plane(pool, name), rowsPerPage(this.layout, name)] as const,
    );
    for (const page of pages) for (const [plane, rows] of planes) yield plane.read(page * rows, rows);
  }
}

export class CpuStore extends HostStore<FlatPlane> {
  private readonly memories = new Map<WorkerId, Uint8Array>();

  protected createPlane(rows: number, pool: WorkerId, name: string): FlatPlane {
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
    const pools = new Map<WorkerId, Map<string, ForkablePlane>>();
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
