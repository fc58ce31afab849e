import checksumSource from '../../../shaders/kv/checksum.wgsl?raw';
import clearSource from '../../../shaders/kv/clear.wgsl?raw';
import copySource from '../../../shaders/kv/copy.wgsl?raw';
import stampSource from '../../../shaders/kv/stamp.wgsl?raw';
import verifySource from '../../../shaders/kv/verify.wgsl?raw';
import { remembered, sum } from '../../base/collections';
import { required } from '../../base/required';
import type { MarkKind } from '../../protocol/operations';
import { PageTable } from '../../protocol/page-table';
import { countPages, fromRanges, movesBetween, type PageRange, pagesFor } from '../../protocol/pages';
import type { PoolId } from '../../protocol/workers';
import { checkPages, planeBytes, ROW_BYTES, ROW_WORDS, rowsPerPage, type StoreLayout, slotBytesOf } from '../layout';
import { ADLER_MODULUS, type KvStore, type MarkCheck, type PageCopy, type Stamp } from '../store';
import { type BoundKernel, roomFor } from './device';
import { defineKernel, groupsFor, groupsToStride, type Kernel } from './kernels';
import { type Dispatch, type GpuQueue, independentGroups } from './queue';

const copyKernel = defineKernel<'PAGE_ROWS'>('copy', copySource, ['read', 'write']);
const clearKernel = defineKernel<'PAGE_ROWS'>('clear', clearSource, ['write']);
const stampKernel = defineKernel<'PAGE_ROWS'>('stamp', stampSource, ['write']);
const verifyKernel = defineKernel<'PAGE_ROWS' | 'CANARIES'>('verify', verifySource, ['read']);
const checksumKernel = defineKernel<'PAGE_ROWS' | 'ADLER_MODULUS'>('checksum', checksumSource, ['read']);

/** Long runs of pages are quicker as plain buffer copies. copy.wgsl gathers scattered ones in one dispatch. */
const LONG_RUN_TOKENS = 256;

type PlaneName = readonly [pool: PoolId, name: string];

/** Pools that live in GPU buffers from a lane's first step to its last. */
export class GpuStore implements KvStore {
  private readonly pools = new Map<PoolId, Map<string, GPUBuffer>>();
  private readonly bound = new Map<Kernel, Map<string, BoundKernel>>();
  private readonly tables: ResidentTables;

  constructor(
    readonly queue: GpuQueue,
    readonly layout: StoreLayout,
  ) {
    for (const { id } of layout.pools) this.pools.set(id, new Map());
    this.tables = new ResidentTables(queue, () => this.bound.clear());
  }

  /** Whatever was bound before this last changed must be bound again. */
  get tablesBuffer(): GPUBuffer {
    return this.tables.buffer;
  }

  /** Where a job will find each table, of which it reads no more than `length` entries of `perPage` to a page. Call it before `bind`. */
  placeTables(pool: PoolId, uses: readonly { table: PageTable; length: number }[], perPage: number): number[] {
    for (const { table, length } of uses) {
      if (length > table.length * perPage)
        throw new RangeError(`A table of ${table.length} pages has no entry ${pagesFor(length, perPage) - 1}`);
    }
    return this.tables.place(
      uses.map(({ table }) => table),
      (pages) => checkPages(this.layout, pool, pages),
    );
  }

  /** `others` are a model's own buffers, which come before the planes. They must be the same each time for a kernel. */
  bind(kernel: Kernel, planes: readonly PlaneName[], others: readonly GPUBuffer[] = []): BoundKernel {
    return remembered(
      remembered(this.bound, kernel, () => new Map<string, BoundKernel>()),
      planes.join(),
      () =>
        this.queue.gpu.bind(kernel, [this.tables.buffer, ...others, ...planes.map((plane) => this.plane(...plane))]),
    );
  }

  copy({ from, to, source, target, marks }: PageCopy): void {
    checkPages(this.layout, from, source);
    checkPages(this.layout, to, target);
    const names = [...this.layout.planes.map((plane) => plane.name), ...marks];
    const moves = movesBetween(source, target);
    if (countPages(source) * this.layout.pageTokens >= moves.length * LONG_RUN_TOKENS) {
      for (const name of names) {
        const bytes = rowsPerPage(this.layout, name) * ROW_BYTES;
        const buffers = { source: this.plane(from, name), target: this.plane(to, name) };
        for (const move of moves)
          this.queue.copy({ ...buffers, from: move.from * bytes, to: move.to * bytes, bytes: move.pages * bytes });
      }
      return;
    }
    // Threads race when two name one target page. Keep the last, as copying in order would.
    const sourcePages = fromRanges(source);
    const sourceOf = new Map(fromRanges(target).map((page, index) => [page, sourcePages[index] as number]));
    const dispatches = names.map((name) => this.overPages(copyKernel, sourceOf.size, name, [from, to]));
    this.queue.run([sourceOf.size, [...sourceOf.values()], [...sourceOf.keys()]], dispatches);
  }

  clear(pool: PoolId, pages: readonly PageRange[]): void {
    checkPages(this.layout, pool, pages);
    const names = [...required(this.pools.get(pool), 'pool').keys()];
    const count = countPages(pages);
    if (names.length > 0)
      this.queue.run(
        [count, fromRanges(pages)],
        names.map((name) => this.overPages(clearKernel, count, name, [pool])),
      );
  }

  async checksum(pool: PoolId, table: PageTable): Promise<number> {
    const { pageTokens, planes } = this.layout;
    const [slots, slotBytes] = [table.length * pageTokens, slotBytesOf(planes)];
    const [start = 0] = this.placeTables(pool, [{ table, length: slots }], pageTokens);
    const queries = planes.map(({ name, slotRows }, index) => {
      const kernel = this.bind(checksumKernel({ PAGE_ROWS: slotRows * pageTokens, ADLER_MODULUS }), [[pool, name]]);
      const groups = groupsToStride([slots * slotRows]);
      return this.queue.query(
        [table.length, start, pageTokens * slotBytes, pageTokens * slotBytesOf(planes.slice(index + 1))],
        [{ kernel, groups }],
        2 * groups[0],
      );
    });
    const parts = (await Promise.all(queries)).flatMap((words) => [...words]);
    const total = (which: number): number => sum(parts.filter((_, at) => at % 2 === which));
    return ((total(1) + slots * slotBytes) % ADLER_MODULUS) * 0x10000 + ((total(0) + 1) % ADLER_MODULUS);
  }

  stamp(pool: PoolId, marks: MarkKind, stamps: readonly Stamp[]): void {
    const perPage = rowsPerPage(this.layout, marks);
    const sized = stamps.map((stamp) => ({ ...stamp, length: stamp.first + stamp.rows.length / ROW_WORDS }));
    const pagesOf = ({ table, first, length }: (typeof sized)[number]): PageRange[] =>
      table.pagesUnder(first, length, perPage);
    for (const group of independentGroups(sized, pagesOf)) {
      const starts = this.placeTables(pool, group, perPage);
      const job = group.flatMap(({ first, length, rows }, index) => [
        first,
        length - first,
        starts[index] as number,
        rows,
      ]);
      const groups = groupsFor(group.map(({ first, length }) => length - first));
      this.queue.run(job, [{ kernel: this.bind(stampKernel({ PAGE_ROWS: perPage }), [[pool, marks]]), groups }]);
    }
  }

  async verify(pool: PoolId, marks: MarkKind, checks: readonly MarkCheck[]): Promise<boolean[]> {
    const perPage = rowsPerPage(this.layout, marks);
    const starts = this.placeTables(
      pool,
      checks.map(({ table, count }) => ({ table, length: count })),
      perPage,
    );
    const job = checks.flatMap(({ count, expected }, index) => [count, starts[index] as number, expected]);
    const kernel = this.bind(verifyKernel({ PAGE_ROWS: perPage, CANARIES: Number(marks === 'canary') }), [
      [pool, marks],
    ]);
    const failures = await this.queue.query(
      job,
      [{ kernel, groups: groupsFor(checks.map(({ count }) => count)) }],
      checks.length,
    );
    return Array.from(failures, (failed) => failed === 0);
  }

  async read(pool: PoolId, name: string): Promise<Int32Array> {
    const plane = this.plane(pool, name);
    this.queue.flush();
    return new Int32Array(await this.queue.gpu.submitAndRead(() => undefined, plane, plane.size));
  }

  destroy(): void {
    this.queue.flush();
    this.tables.buffer.destroy();
    for (const planes of this.pools.values()) for (const buffer of planes.values()) buffer.destroy();
  }

  /** A plane's buffer is made, full of zeros, when it is first used. */
  plane(pool: PoolId, name: string): GPUBuffer {
    const planes = required(this.pools.get(pool), 'pool');
    return remembered(planes, name, () => this.queue.gpu.createStorage(planeBytes(this.layout, pool, name)));
  }

  private overPages(kernelFor: typeof copyKernel, pages: number, name: string, pools: readonly PoolId[]): Dispatch {
    const rows = rowsPerPage(this.layout, name);
    return {
      kernel: this.bind(
        kernelFor({ PAGE_ROWS: rows }),
        pools.map((pool) => [pool, name]),
      ),
      groups: groupsToStride([pages * rows]),
    };
  }
}

/** A table has room to grow by this many pages, and by a quarter, before it must move. */
const SPARE_PAGES = 16;
const FIRST_WORDS = 2 ** 16;

interface Resident {
  table: PageTable;
  start: number;
  room: number;
}

/** Keeps page tables on the GPU, so that a step uploads only the entries that are new. */
class ResidentTables {
  buffer: GPUBuffer;
  private residents = new WeakMap<object, Resident>();
  /** Places are given out once and never reused, so an upload cannot disturb work that is not yet submitted. */
  private end = 0;

  /** `onMoved` hears that there is a new buffer to bind. */
  constructor(
    private readonly queue: GpuQueue,
    private readonly onMoved: () => void,
  ) {
    this.buffer = queue.gpu.createStorage(4 * FIRST_WORDS);
  }

  /** Where each table starts in the buffer, until the next call. `check` sees each page before it is uploaded. */
  place(tables: readonly PageTable[], check: (pages: PageRange[]) => void): number[] {
    const newWords = sum(tables.filter((table) => !this.residentOf(table)).map(roomToGrow));
    if (4 * (this.end + newWords) > this.buffer.size) this.startAfresh(sum(tables.map(roomToGrow)));
    return tables.map((table) => {
      const resident = this.residentOf(table) ?? this.admit(table);
      const pages = table.slice(resident.table.length);
      if (pages.length === 0) return resident.start;
      check(pages);
      this.queue.gpu.device.queue.writeBuffer(
        this.buffer,
        4 * (resident.start + resident.table.length),
        Uint32Array.from(fromRanges(pages)),
      );
      resident.table = table;
      return resident.start;
    });
  }

  private residentOf(table: PageTable): Resident | undefined {
    const resident = this.residents.get(table.lineage);
    return resident && table.length <= resident.room && table.grewFrom(resident.table) ? resident : undefined;
  }

  private admit(table: PageTable): Resident {
    const resident = { table: PageTable.EMPTY, start: this.end, room: roomToGrow(table) };
    this.end += resident.room;
    this.residents.set(table.lineage, resident);
    return resident;
  }

  /** Tables of ended requests are left behind. The others are uploaded again when next used. */
  private startAfresh(neededWords: number): void {
    this.queue.flush();
    this.buffer.destroy();
    this.buffer = this.queue.gpu.createStorage(Math.max(this.buffer.size, roomFor(2 * 4 * neededWords)));
    this.residents = new WeakMap();
    this.end = 0;
    this.onMoved();
  }
}

function roomToGrow({ length }: PageTable): number {
  return length + SPARE_PAGES + (length >> 2);
}
