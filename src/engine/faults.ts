import { required } from '../base/required';
import type { TraceEvent } from '../protocol/events';
import type { Cargo, FaultKind } from '../protocol/faults';
import type { PageRange } from '../protocol/pages';
import type { WorkerId } from '../protocol/workers';
import { roleOf } from '../protocol/workers';

export interface PendingFault {
  readonly kind: FaultKind;
  /** For `lose`. */
  readonly cargo?: readonly Cargo[];
  /** For `release-twice`: what the first release freed, and where. */
  readonly freed?: { worker: WorkerId; pages: readonly PageRange[] };
}

/** For each request, the faults that may still strike it. */
export type Faults = Map<number, readonly PendingFault[]>;

export function findFault(faults: Faults, request: number, kind: FaultKind): PendingFault | undefined {
  return faults.get(request)?.find((fault) => fault.kind === kind);
}

/** A fault that is a step of its own happens at most once. */
export function spendFault(faults: Faults, request: number, kind: FaultKind): PendingFault {
  const fault = required(findFault(faults, request, kind), 'fault');
  faults.set(request, faults.get(request)?.filter((other) => other !== fault) ?? []);
  return fault;
}

export function rememberRelease(faults: Faults, event: TraceEvent): void {
  if (event.kind !== 'released' || roleOf(event.worker) !== 'decode') return;
  const { request, worker, pages } = event;
  const armed = findFault(faults, request, 'release-twice');
  if (!armed || armed.freed) return;
  faults.set(
    request,
    faults.get(request)?.map((fault) => (fault === armed ? { ...fault, freed: { worker, pages } } : fault)) ?? [],
  );
}
