/** Faults disturb messages, timing, keys or frees, and nothing else. Any damage follows from the page operations. */
export type Fault =
  | { kind: 'prefill-rejects' | 'lose-transfer' | 'lose-drain-ack' | 'partial-transfer' | 'register-early' }
  | { kind: 'slow-transfer'; msPerPage: number }
  | { kind: 'disconnect' | 'release-early' | 'release-twice' | 'fail-send'; afterMs: number };

export type FaultKind = Fault['kind'];

/** Each fault, with its timing field and that field's default. */
export const FAULT_TIMINGS = {
  'prefill-rejects': {},
  'lose-transfer': {},
  disconnect: { afterMs: 16 },
  'slow-transfer': { msPerPage: 20 },
  'lose-drain-ack': {},
  'release-early': { afterMs: 30 },
  'release-twice': { afterMs: 50 },
  'partial-transfer': {},
  'fail-send': { afterMs: 2 },
  'register-early': {},
} as const;
