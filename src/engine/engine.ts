// The engine is a state machine over plain data: steps.ts lists what could happen next, and apply.ts does one.
// It has no clock, text or tensors. Its driver chooses the step and runs the page operations.
// The bug is in admission.ts.

import type { EngineConfig } from '../protocol/config';
import type { Role, WorkerConfig } from '../protocol/workers';
import type { DecodeWorker } from './decode';
import { createDecode } from './decode';
import type { Faults } from './faults';
import { findFault } from './faults';
import type { Link } from './links';
import { awaitsRequest } from './links';
import type { PrefillWorker } from './prefill';
import { createPrefill } from './prefill';
import type { Router } from './router';
import type { Wire } from './wire';

export interface Engine {
  readonly config: EngineConfig;
  router: Router;
  prefills: PrefillWorker[];
  decodes: DecodeWorker[];
  links: Link[];
  wire: Wire;
  faults: Faults;
}

export function createEngine(config: EngineConfig): Engine {
  const ofRole = (role: Role): WorkerConfig[] => config.workers.filter((worker) => worker.role === role);
  return {
    config,
    router: { open: new Map(), unstarted: new Map() },
    prefills: ofRole('prefill').map(createPrefill),
    decodes: ofRole('decode').map(createDecode),
    links: [],
    wire: new Map(),
    faults: new Map(),
  };
}

export function workersIn({ prefills, decodes }: Engine): (PrefillWorker | DecodeWorker)[] {
  return [...prefills, ...decodes];
}

/** Whether any party still has work to do for the request, or pages kept for it. */
export function isUnderWay(engine: Engine, request: number): boolean {
  return (
    engine.router.open.has(request) ||
    engine.wire.has(request) ||
    findFault(engine.faults, request, 'release-twice')?.freed !== undefined ||
    workersIn(engine).some(
      ({ id, requests, holds }) =>
        requests.has(request) || holds.has(request) || awaitsRequest(engine.links, id, request),
    )
  );
}
