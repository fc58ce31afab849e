// Faults disturb messages, timing or frees, and nothing else. Any damage follows from the page operations.

import type { TraceEvent } from '../protocol/events';
import type { FaultKind } from '../protocol/faults';
import { fromRanges, type PageTable } from '../protocol/pages';

export interface PendingFault {
  readonly request: number;
  readonly kind: FaultKind;
  /** For `release-twice`: what the first release freed. */
  readonly pages?: PageTable;
}

/** Faults that are a step of their own, which happens at most once. */
export type FaultStep = { kind: 'disconnect' | 'release-early' | 'release-twice'; request: number };

export function findFault(faults: readonly PendingFault[], request: number, kind: FaultKind): PendingFault | undefined {
  return faults.find((fault) => fault.request === request && fault.kind === kind);
}

export function rememberRelease(faults: readonly PendingFault[], event: TraceEvent): readonly PendingFault[] {
  if (event.kind !== 'released' || event.side !== 'decode') return faults;
  const armed = findFault(faults, event.request, 'release-twice');
  if (!armed || armed.pages) return faults;
  return faults.map((fault) => (fault === armed ? { ...fault, pages: fromRanges(event.pages) } : fault));
}
