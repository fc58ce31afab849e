// The faults that a scenario inflicts, and that have yet to strike.
// Some are steps of their own, in engine.ts. The others act where the code asks `hasFault` or `isLost`.

import { required } from '../base/required';
import type { FaultKind, FaultTarget } from '../protocol/faults';
import type { PageRange } from '../protocol/pages';
import type { WorkerId } from '../protocol/workers';

interface PendingFault {
  readonly kind: FaultKind;
  /** For `lose`. */
  readonly targets?: readonly FaultTarget[];
  /** For `release-twice`: what the first release freed, and where. */
  readonly freed?: { readonly worker: WorkerId; readonly pages: readonly PageRange[] };
}

/** By request. */
export type Faults = Map<number, readonly PendingFault[]>;

export function armFaults(
  faults: Faults,
  request: number,
  kinds: readonly FaultKind[],
  targets: readonly FaultTarget[],
): void {
  const armed = kinds.map((kind) => (kind === 'lose' ? { kind, targets } : { kind }));
  if (armed.length > 0) faults.set(request, armed);
}

export function findFault(faults: Faults, request: number, kind: FaultKind): PendingFault | undefined {
  return faults.get(request)?.find((fault) => fault.kind === kind);
}

/** A fault that is a step of its own happens at most once. */
export function spendFault(faults: Faults, request: number, kind: FaultKind): PendingFault {
  const fault = required(findFault(faults, request, kind), 'fault');
  faults.set(request, faults.get(request)?.filter((other) => other !== fault) ?? []);
  return fault;
}

/** Keeps the first pages that decode frees for a request, for `release-twice` to free again. */
export function rememberRelease(faults: Faults, request: number, worker: WorkerId, pages: readonly PageRange[]): void {
  const armed = findFault(faults, request, 'release-twice');
  if (!armed || armed.freed) return;
  faults.set(
    request,
    faults.get(request)?.map((fault) => (fault === armed ? { ...fault, freed: { worker, pages } } : fault)) ?? [],
  );
}
