// What could happen next. Each step is one party's turn.

import type { Cargo, FaultKind } from '../protocol/faults';
import type { Placement, RequestSpec } from '../protocol/messages';
import type { Party, WorkerId } from '../protocol/workers';
import { canAdmit } from './decode';
import { isRunning } from './decode-state';
import { nextStepTokens } from './decode-step';
import type { Engine } from './engine';
import { workersIn } from './engine';
import { canDeliver } from './links';
import { nextChunkTokens, nextToRun } from './prefill-step';
import { pagesOnTheWire } from './wire';

export type Step =
  /** Comes from outside: the driver knows who is about to call. */
  | { kind: 'arrive'; spec: RequestSpec; placement: Placement; faults: readonly FaultKind[]; losses: readonly Cargo[] }
  | { kind: 'deliver'; from: Party; to: Party }
  | { kind: 'prefill-admit' | 'decode-admit'; worker: WorkerId }
  | { kind: 'prefill-schedule'; worker: WorkerId; request: number }
  | { kind: 'prefill-forward'; worker: WorkerId; request: number; tokens: number }
  | { kind: 'land'; worker: WorkerId; request: number; pages: number }
  | { kind: 'decode-step'; worker: WorkerId; tokens: number }
  | {
      kind: 'expire' | 'expire-lease' | 'release-early' | 'release-twice' | 'fail-send';
      worker: WorkerId;
      request: number;
    }
  | { kind: 'disconnect'; request: number };

/** Of two steps that are due together, the lower goes first. Stored scenarios depend on this. */
export const PRECEDENCE: Record<Step['kind'], number> = {
  deliver: 0,
  'prefill-admit': 1,
  'prefill-schedule': 2,
  'prefill-forward': 2,
  land: 3,
  'decode-admit': 4,
  'decode-step': 5,
  expire: 6,
  'expire-lease': 6,
  disconnect: 7,
  'release-early': 7,
  'release-twice': 7,
  'fail-send': 7,
  arrive: 8,
};

export function partyOf(step: Step): Party {
  if ('worker' in step) return step.worker;
  return step.kind === 'deliver' ? step.to : 'router';
}

/** Every step but an arrival. */
export function possibleSteps(engine: Engine): Step[] {
  const requests = new Set([...engine.wire.keys(), ...engine.faults.keys()]);
  for (const { holds } of workersIn(engine)) for (const request of holds.keys()) requests.add(request);
  for (const { leases } of engine.prefills) for (const request of leases.keys()) requests.add(request);
  const steps = queueSteps(engine);
  for (const request of requests) steps.push(...requestSteps(engine, request));
  return steps.sort((a, b) => PRECEDENCE[a.kind] - PRECEDENCE[b.kind]);
}

/** The head of each link and each queue. There are few of these, however many requests wait. */
export function queueSteps({ config, links, prefills, decodes }: Engine): Step[] {
  const steps: Step[] = [];
  for (const link of links) if (canDeliver(links, link)) steps.push({ kind: 'deliver', from: link.from, to: link.to });
  for (const prefill of prefills) {
    const [worker, next] = [prefill.id, nextToRun(prefill, config)];
    if (prefill.admission.length > 0) steps.push({ kind: 'prefill-admit', worker });
    if (!next) continue;
    const { request } = next;
    if (config.prefixCache && next.cachedTokens === undefined)
      steps.push({ kind: 'prefill-schedule', worker, request });
    else steps.push({ kind: 'prefill-forward', worker, request, tokens: nextChunkTokens(next, config) });
  }
  for (const decode of decodes) {
    const worker = decode.id;
    if (canAdmit(decode, config)) steps.push({ kind: 'decode-admit', worker });
    if (decode.running.length > 0) steps.push({ kind: 'decode-step', worker, tokens: nextStepTokens(decode, config) });
  }
  return steps;
}

/** One request's landing, timers and faults. They change only in a step that has an event with its `request`. */
export function requestSteps(engine: Engine, request: number): Step[] {
  const { defences } = engine.config;
  const steps: Step[] = [];
  const posted = engine.wire.get(request);
  const transfer = posted?.behind === undefined ? posted : undefined;
  if (transfer) {
    steps.push({ kind: 'land', worker: transfer.path.postedBy, request, pages: pagesOnTheWire(transfer, defences) });
  }
  for (const { id, holds } of defences.deferredRelease && defences.holdMs !== null ? workersIn(engine) : []) {
    if (holds.has(request)) steps.push({ kind: 'expire', worker: id, request });
  }
  for (const { id, leases } of engine.config.transfer === 'pull' ? engine.prefills : []) {
    if (leases.get(request)?.renewed === false) steps.push({ kind: 'expire-lease', worker: id, request });
  }
  for (const { kind, freed } of engine.faults.get(request) ?? []) {
    if (kind === 'disconnect' && engine.router.open.has(request)) steps.push({ kind, request });
    if (kind === 'release-twice' && freed) steps.push({ kind, worker: freed.worker, request });
    if (kind === 'fail-send' && transfer) steps.push({ kind, worker: transfer.path.postedBy, request });
    if (kind !== 'release-early') continue;
    const running = engine.decodes.find(({ requests }) => isRunning(requests.get(request)));
    if (running) steps.push({ kind, worker: running.id, request });
  }
  return steps;
}
