import { sum } from '../../base/collections';
import { PageTable } from '../../protocol/page-table';
import type { PageRange } from '../../protocol/pages';
import { fromRanges } from '../../protocol/pages';
import { roomFor } from './device';
import type { GpuQueue } from './queue';

/** A table has room to grow by this many pages, and by a quarter, before it must move. */
const SPARE_PAGES = 16;
const FIRST_WORDS = 2 ** 16;

interface Resident {
  table: PageTable;
  start: number;
  room: number;
}

/** Keeps page tables on the GPU, so that a step uploads only the entries that are new. */
export class ResidentTables {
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
