import type { PageTable, Side } from './pages';

/** Positions `position` to `position + count - 1` of a request, and the table that places them. */
export interface Span {
  request: number;
  table: PageTable;
  position: number;
  count: number;
}

/** Work on the pools. Its addresses are fixed when it is queued; bytes move when it runs. */
export type PageOperation =
  /** Writes each span's keys and values. With `sample`, then attends up to its end for the next token. */
  | { kind: 'forward'; side: Side; spans: Span[]; sample: boolean }
  /** Whole pages: prefill's k-th into decode's k-th. */
  | { kind: 'copy'; source: PageTable; target: PageTable };

/** The driver's answer to an operation: the requests whose new token completed a stop string. */
export interface Outcome {
  stopped: readonly number[];
}
