import type { PageTable, Side } from './pages';

/** Positions `position` to `position + count - 1` of a request, and the table that places them. */
export interface Span {
  request: number;
  table: PageTable;
  position: number;
  count: number;
}

/** What defences keep beside the keys and values: a tag for each page, a canary for each slot. */
export type MarkKind = 'pageTags' | 'canary';

/** Work on the pools. Its addresses are fixed when it is queued; bytes move when it runs. */
export type PageOperation =
  /** Writes each span's keys and values. With `sample`, then attends up to its end for the next token. */
  | { kind: 'forward'; side: Side; spans: Span[]; sample: boolean }
  /** Whole pages, with these marks: prefill's k-th into decode's k-th. */
  | { kind: 'copy'; source: PageTable; target: PageTable; marks: MarkKind[] }
  | { kind: 'clear'; side: Side; pages: PageTable }
  | { kind: 'checksum'; side: Side; request: number; pages: PageTable }
  /** Marks each span as its request's. */
  | { kind: 'stamp'; side: Side; spans: Span[]; marks: MarkKind }
  /** Asks whether the marks of each span, on decode, are its request's. */
  | { kind: 'verify'; spans: Span[]; marks: MarkKind[] };

/** The driver's answer to an operation. */
export interface Outcome {
  /** The requests whose new token completed a stop string. */
  stopped?: readonly number[];
  failed?: readonly { request: number; marks: MarkKind }[];
  checksum?: number;
}
