// The engine is a state machine over plain data: steps.ts lists what could happen next, and apply.ts does one.
// It has no clock, text or tensors. Its driver chooses the step and runs the page operations.
// The bug is in admission.ts.

import type { EngineConfig } from '../protocol/config';
import { ofRole } from '../protocol/fleet';
import type { DecodeWorker } from './decode-state';
import { createDecode } from './decode-state';
import type { Faults } from './faults';
import { findFault } from './faults';
import type { Link } from './links';
import { awaitsRequest } from './links';
import type { PrefillWorker } from './prefill-state';
import { createPrefill } from './prefill-state';
import type { Router } from './router';
import { createRouting } from './routing';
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
  return {
    config,
    router: { ...createRouting(), open: new Map(), unstarted: new Map() },
    prefills: ofRole(config, 'prefill').map(createPrefill),
    decodes: ofRole(config, 'decode').map(createDecode),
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
    engine.prefills.some(({ leases }) => leases.has(request)) ||
    workersIn(engine).some(
      ({ id, requests, holds }) =>
        requests.has(request) || holds.has(request) || awaitsRequest(engine.links, id, request),
    )
  );
}
