// The matrix's columns: the built-ins that show a failure, each with the request that it harms.

export const FAMILIES = [
  'Pages never filled',
  'Late writes',
  'Freed too soon',
  'The shared cache',
  'The host tier',
  'Incomplete keys',
  'Work that lands late',
] as const;

export interface Failure {
  scenario: string;
  title: string;
  victim: string;
  family: (typeof FAMILIES)[number];
}

const [UNFILLED, LATE, FREED, CACHE, HOST, KEYS, QUEUED] = FAMILIES;

/** Those of one pair of workers with no cache. Stored challenges are judged on exactly these. */
export const PAIR_FAILURES: readonly Failure[] = [
  { scenario: 'leak', title: 'Prompt too long', victim: 'long', family: UNFILLED },
  { scenario: 'one-sided-reject', title: 'Other rejection', victim: 'long', family: UNFILLED },
  { scenario: 'lost-transfer', title: 'Pages lost', victim: 'long', family: UNFILLED },
  { scenario: 'late-write', title: 'Late write', victim: 'note', family: LATE },
  { scenario: 'early-release', title: 'Freed early', victim: 'note', family: FREED },
  { scenario: 'double-release', title: 'Freed twice', victim: 'note', family: FREED },
  { scenario: 'hold-runs-out', title: 'Hold runs out', victim: 'note', family: LATE },
  { scenario: 'stranded-pages', title: 'Hold never ends', victim: 'note', family: LATE },
  { scenario: 'auto-truncate', title: 'Prompt cut', victim: 'long', family: UNFILLED },
];

export const FAILURES: readonly Failure[] = [
  ...PAIR_FAILURES,
  { scenario: 'one-small-node', title: 'One small node', victim: 'long', family: UNFILLED },
  { scenario: 'two-writers', title: 'Two writers', victim: 'count', family: LATE },
  { scenario: 'false-drain', title: 'False all-clear', victim: 'note', family: LATE },
  { scenario: 'partial-transfer', title: 'Half lost', victim: 'long', family: UNFILLED },
  { scenario: 'lease-expires', title: 'Lease expires', victim: 'note', family: FREED },
  { scenario: 'cache-timing', title: 'Guess by speed', victim: 'guess-2', family: CACHE },
  { scenario: 'stale-entry', title: 'Stale entry', victim: 'retry', family: CACHE },
  { scenario: 'key-collision', title: 'Same key', victim: 'forged', family: CACHE },
  { scenario: 'host-salt', title: 'Salt left out', victim: 'guess-2', family: HOST },
  { scenario: 'early-read', title: 'Early read', victim: 'deed-2', family: HOST },
  { scenario: 'failed-load', title: 'Load fails', victim: 'deed-2', family: HOST },
  { scenario: 'late-store', title: 'Late store', victim: 'deed-2', family: HOST },
  { scenario: 'late-load', title: 'Late load', victim: 'deed-2', family: HOST },
  { scenario: 'wrong-adapter', title: 'Other adapter', victim: 'second', family: KEYS },
  { scenario: 'untagged-key', title: 'Adapter as salt', victim: 'customer', family: KEYS },
  { scenario: 'image-id', title: 'Same image id', victim: 'flyer', family: KEYS },
  { scenario: 'late-step', title: 'Late step', victim: 'note', family: QUEUED },
  { scenario: 'late-zeroing', title: 'Late zeroing', victim: 'note', family: QUEUED },
  { scenario: 'early-send', title: 'Early send', victim: 'deed', family: QUEUED },
  { scenario: 'source-reused', title: 'Source reused', victim: 'deed', family: QUEUED },
];

export function failuresOf(family: Failure['family']): Failure[] {
  return FAILURES.filter((failure) => failure.family === family);
}

export const MATRIX_CAVEAT =
  'A cell is one timing, and kvlab explore tries them all. Each run starts from its scenario’s buggy lane. ' +
  'In hold-runs-out, false-drain and stranded-pages that has deferred release on, the last with no timer, which is what that row adds. In late-zeroing it has zeroOnRelease on.';
