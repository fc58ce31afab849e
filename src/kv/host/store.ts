import { remembered } from '../../base/collections';
import { required } from '../../base/required';
import type { MarkKind } from '../../protocol/operations';
import type { PageTable, SlotRange } from '../../protocol/page-table';
import type { PageRange } from '../../protocol/pages';
import { movesBetween, pagesFor } from '../../protocol/pages';
import type { WorkerId } from '../../protocol/workers';
import type { StoreLayout } from '../layout';
import { checkPages, planeBytes, ROW_BYTES, ROW_WORDS, rowsPerPage } from '../layout';
import type { Backend, KvStore, MarkCheck, PageCopy, Stamp } from '../store';
import { adler32, areSound } from './checks';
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

  protected abstract createPlane(rows: number): Plane;

  plane(pool: WorkerId, name: string): Plane {
    const planes = required(this.pools.get(pool), 'pool');
    return remembered(planes, name, () => this.createPlane(planeBytes(this.layout, pool, name) / ROW_BYTES));
  }

  /** Where some entries of a sequence lie in a plane that has `perPage` of them to a page. */
  locate(pool: WorkerId, table: PageTable, first: number, count: number, perPage: number): SlotRange[] {
    checkPages(this.layout, pool, table.slice(Math.floor(first / perPage), pagesFor(first + count, perPage)));
    return table.slotRuns(first, count, perPage);
  }

  copy({ from, to, source, target, marks }: PageCopy): void {
    checkPages(this.layout, from, source);
    checkPages(this.layout, to, target);
    for (const name of [...this.layout.planes.map((plane) => plane.name), ...marks]) {
      const rows = rowsPerPage(this.layout, name);
      const [sourcePlane, targetPlane] = [this.plane(from, name), this.plane(to, name)];
      for (const move of movesBetween(source, target)) {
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
    const { pageTokens, planes } = this.layout;
    return adler32(
      this.locate(pool, table, 0, table.length * pageTokens, pageTokens).map(({ slot, count }) => ({
        slots: count,
        planes: planes.map(({ name, slotRows }) => this.plane(pool, name).read(slot * slotRows, count * slotRows)),
      })),
    );
  }

  stamp(pool: WorkerId, marks: MarkKind, stamps: readonly Stamp[]): void {
    for (const stamp of stamps) this.writeRows(pool, marks, stamp);
  }

  writeRows(pool: WorkerId, name: string, { table, first, rows }: Stamp): void {
    for (const run of this.locate(pool, table, first, rows.length / ROW_WORDS, rowsPerPage(this.layout, name))) {
      const start = (run.position - first) * ROW_WORDS;
      this.plane(pool, name).write(run.slot, rows.subarray(start, start + run.count * ROW_WORDS));
    }
  }

  async verify(pool: WorkerId, marks: MarkKind, checks: readonly MarkCheck[]): Promise<boolean[]> {
    const plane = this.plane(pool, marks);
    return checks.map(({ table, count, expected }) => {
      const runs = this.locate(pool, table, 0, count, rowsPerPage(this.layout, marks));
      return areSound(
        marks,
        runs.map((run) => plane.read(run.slot, run.count)),
        expected,
      );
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
}

export class CpuStore extends HostStore<FlatPlane> {
  protected createPlane(rows: number): FlatPlane {
    return new FlatPlane(rows);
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
