import type { LastToken } from './messages';
import type { PageTable } from './page-table';
import type { PageRange } from './pages';
import type { PoolId, WorkerId } from './workers';

/** Positions `position` to `position + count - 1` of a request, and the table that places them. */
export interface Span {
  request: number;
  table: PageTable;
  position: number;
  count: number;
  /** On decode, the token for `position`. Without it, the span is part of the prompt. */
  lastToken?: LastToken;
  /** On prefill, the prompt has been swapped for the placeholder. */
  placeholder?: true;
}

/** What defences keep beside the keys and values: a tag for each page, a canary for each slot. */
export type MarkKind = 'pageTags' | 'canary';

/** Work that a worker asks of the pools. Its addresses are fixed when it is queued; bytes move when it runs. */
export type PageWork =
  /** Writes each span's keys and values. With `sample`, then attends up to its end for the next token. */
  | { kind: 'forward'; spans: Span[]; sample: boolean }
  /** Whole pages, with these marks: the source's k-th into the target's k-th. */
  | { kind: 'copy'; from: PoolId; to: PoolId; source: PageRange[]; target: PageRange[]; marks: MarkKind[] }
  | { kind: 'clear'; pages: readonly PageRange[] }
  | { kind: 'checksum'; request: number; table: PageTable }
  /** Marks each span as its request's. */
  | { kind: 'stamp'; spans: Span[]; marks: MarkKind }
  /** Asks whether every mark, from position 0 to each span's end, is its request's. */
  | { kind: 'verify'; spans: Span[]; marks: MarkKind[]; when: 'before-writes' | 'after-writes' };

export type PageOperation = PageWork & { worker: WorkerId; pool: PoolId };

/** The driver's answer to an operation. */
export interface Outcome {
  /** Each span's next token, and whether it ended the reply. */
  sampled?: readonly { lastToken: LastToken; stopped: boolean }[];
  failed?: readonly { request: number; marks: MarkKind }[];
  checksum?: number;
}

export function spanEnd({ position, count }: Pick<Span, 'position' | 'count'>): number {
  return position + count;
}
