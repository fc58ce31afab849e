import type { BackendName } from '../protocol/config';
import { type PoolSizes, poolPages } from '../protocol/config';
import type { MarkKind, Span } from '../protocol/operations';
import type { PageTable, Side } from '../protocol/pages';

export interface Attention {
  token: number;
  /** The position that won: the next cursor. */
  position: number;
  /** The best score in each page of the table. */
  pageScores: Int32Array;
}

export interface PoolBytes {
  keys: Int8Array;
  values: Int8Array;
}

/** Both pools of one lane. Calls take effect in the order made. */
export interface Pools {
  write(side: Side, spans: readonly Span[], tokensOf: (span: Span) => ArrayLike<number>): void;
  /** From prefill to decode. */
  copy(source: PageTable, target: PageTable, marks?: readonly MarkKind[]): void;
  clear(side: Side, pages: PageTable): void;
  /** Adler-32 of whole pages, slot by slot: key, then value. */
  checksum(side: Side, pages: PageTable): Promise<number>;
  /** `rowsOf` gives a mark row for each slot of a span, or for tags each page. */
  stamp(side: Side, marks: MarkKind, spans: readonly Span[], rowsOf: (span: Span) => Uint32Array): void;
  /** Whether decode's marks for each span are sound. `expectedOf` gives its tag, or the hash of its last canary. */
  verify(marks: MarkKind, spans: readonly Span[], expectedOf: (span: Span) => number): Promise<boolean[]>;
  /** Attends from each span's last position over all before it. Empty on a back end that holds no tokens. */
  attend(side: Side, spans: readonly Span[], cursorOf: (span: Span) => number): Promise<Attention[]>;
  destroy(): void;
}

export interface BytePools extends Pools {
  read(side: Side): Promise<PoolBytes>;
}

export interface Backend<Kind extends Pools = Pools> {
  name: BackendName;
  /** Which adapter, or why this back end was chosen. */
  detail?: string;
  createPools(sizes: PoolSizes): Promise<Kind>;
}

/** WebGPU cannot be had, or stopped working. The message says which, and is fit to show. */
export class GpuUnavailableError extends Error {}

/** An out-of-range read on a GPU may return other data from the same buffer, which would fake a leak. */
export function checkPages(sizes: PoolSizes, side: Side, pages: PageTable, tokens = 0): void {
  const limit = poolPages(sizes, side);
  const bad = pages.find((page) => !(Number.isInteger(page) && page >= 0 && page < limit));
  if (bad !== undefined) throw new RangeError(`Page ${bad} is outside the ${side} pool of ${limit} pages`);
  if (tokens > pages.length * sizes.pageTokens) {
    throw new RangeError(`${tokens} tokens do not fit a table of ${pages.length} pages`);
  }
}

export function spanEnd(span: Span): number {
  return span.position + span.count;
}
