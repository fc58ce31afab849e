import type { Leg } from './fleet';
import type { Message } from './messages';
import type { Role } from './workers';

/** What a `lose` or a `delay` aims at: a message, to anyone or to one role, the batch that carries a page, or a copy to or from the host tier. */
export interface FaultTarget {
  what: Message['kind'] | 'pages' | 'store' | 'load';
  to?: Role | 'router';
  page?: number;
}

export function isMessage({ what, to }: FaultTarget, message: Message, toRole: Role | 'router'): boolean {
  return what === message.kind && (to ?? toRole) === toRole;
}

export function isBatch({ what, page = 0 }: FaultTarget, leg: Leg, firstPage: number, pages: number): boolean {
  return leg === 'handoff' ? what === 'pages' && page >= firstPage && page < firstPage + pages : what === leg;
}

/** Faults disturb messages, timing, keys or frees, and nothing else. Any damage follows from the page operations. */
export type Fault =
  | { kind: 'prefill-rejects' | 'lose-transfer' | 'lose-drain-ack' | 'partial-transfer' | 'register-early' }
  | { kind: 'slow-transfer'; msPerPage: number }
  | { kind: 'disconnect' | 'release-early' | 'release-twice' | 'fail-send'; afterMs: number }
  | ({ kind: 'lose' } & FaultTarget)
  | ({ kind: 'delay'; byMs: number } & FaultTarget);

export type FaultKind = Fault['kind'];

/** Each fault that a request has at most once, with its timing field and that field's default. */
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
