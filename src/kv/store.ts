import type { BackendName } from '../protocol/config';
import type { MarkKind } from '../protocol/operations';
import type { PageTable } from '../protocol/page-table';
import type { PageRange } from '../protocol/pages';
import type { PoolId } from '../protocol/workers';
import type { StoreLayout } from './layout';

export const ADLER_MODULUS = 65_521;

export interface PageCopy {
  from: PoolId;
  to: PoolId;
  source: readonly PageRange[];
  target: readonly PageRange[];
  marks: readonly MarkKind[];
}

/** Rows to write through a table, from its mark number `first` on. */
export interface Stamp {
  table: PageTable;
  first: number;
  rows: Int32Array;
}

/** A table's first `count` marks should each be the `expected` tag, or be canaries that end on that hash. */
export interface MarkCheck {
  table: PageTable;
  count: number;
  expected: number;
}

/** The pools of one lane. It handles pages whatever their slots hold. Calls take effect in the order made. */
export interface KvStore {
  readonly layout: StoreLayout;
  copy(pages: PageCopy): void;
  clear(pool: PoolId, pages: readonly PageRange[]): void;
  /** Adler-32 of whole pages: page by page, and in each page plane by plane. */
  checksum(pool: PoolId, table: PageTable): Promise<number>;
  stamp(pool: PoolId, marks: MarkKind, stamps: readonly Stamp[]): void;
  verify(pool: PoolId, marks: MarkKind, checks: readonly MarkCheck[]): Promise<boolean[]>;
  /** A copy of a whole plane. */
  read(pool: PoolId, plane: string): Promise<Int32Array>;
  destroy(): void;
}

export interface Backend {
  name: BackendName;
  /** Which adapter, or why this back end was chosen. */
  detail?: string;
  createStore(layout: StoreLayout): KvStore;
  /** Present where answers take time: runs that are wrapped in this at once share their waits. */
  sharingWaits?<T>(run: () => Promise<T>): Promise<T>;
}

/** WebGPU cannot be had, or stopped working. The message says which, and is fit to show. */
export class GpuUnavailableError extends Error {}
