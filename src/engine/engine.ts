// The engine is a state machine over plain data: list the steps that could happen next, apply one.
// It has no clock, text or tensors. Its driver chooses the step and runs the page operations.
// The bug is in admission.ts.

import { required } from '../base/required';
import type { EngineConfig } from '../protocol/config';
import { poolPages } from '../protocol/config';
import type { TraceEvent } from '../protocol/events';
import type { FaultKind } from '../protocol/faults';
import type { Party, RequestSpec } from '../protocol/messages';
import type { Outcome, PageOperation } from '../protocol/operations';
import { SIDES, type Side } from '../protocol/pages';
import * as decode from './decode';
import { type FaultStep, findFault, type PendingFault, rememberRelease } from './faults';
import { createLinks, deliverable, type Link, linkBetween } from './links';
import { createPool, expireHold, freePages } from './pool';
import * as prefill from './prefill';
import * as router from './router';
import { inFlight } from './transfer';
import type { Turn } from './turn';

export interface Engine {
  readonly config: EngineConfig;
  router: router.Router;
  prefill: prefill.PrefillWorker;
  decode: decode.DecodeWorker;
  links: Link[];
  faults: readonly PendingFault[];
}

export type Step =
  /** Comes from outside: the driver knows who is about to call. */
  | { kind: 'arrive'; spec: RequestSpec; faults: readonly FaultKind[] }
  | { kind: 'deliver'; from: Party; to: Party }
  | { kind: 'prefill-admit' }
  | { kind: 'prefill-forward'; request: number; tokens: number }
  | { kind: 'land'; request: number; pages: number }
  | { kind: 'decode-admit' }
  | { kind: 'decode-step'; tokens: number }
  | { kind: 'expire'; side: Side; request: number }
  | FaultStep;

/** What a step did, and what it asks of the pools. Answer each operation with `completeOperation`. */
export interface Effects {
  events: TraceEvent[];
  operations: PageOperation[];
}

export function createEngine(config: EngineConfig): Engine {
  return {
    config,
    router: { open: [], unstarted: [] },
    prefill: { ...createPool('prefill', poolPages(config, 'prefill')), requests: [], wire: [], draining: [] },
    decode: { ...createPool('decode', poolPages(config, 'decode')), preallocation: [], admitted: [] },
    links: createLinks(),
    faults: [],
  };
}

export function possibleSteps(engine: Engine): Step[] {
  const { config } = engine;
  const steps: Step[] = deliverable(engine.links).map(({ from, to }) => ({ kind: 'deliver', from, to }));
  if (prefill.nextToAdmit(engine.prefill)) steps.push({ kind: 'prefill-admit' });
  const toRun = prefill.nextToRun(engine.prefill, config);
  if (toRun) {
    steps.push({ kind: 'prefill-forward', request: toRun.request, tokens: prefill.nextChunkTokens(toRun, config) });
  }
  for (const { request, source } of inFlight(engine.prefill.wire)) {
    steps.push({ kind: 'land', request, pages: source.length });
  }
  if (decode.nextToAdmit(engine.decode, config)) steps.push({ kind: 'decode-admit' });
  if (engine.decode.admitted.some(decode.isRunning)) {
    steps.push({ kind: 'decode-step', tokens: decode.nextStepTokens(engine.decode, config) });
  }
  for (const side of config.defences.holdMs === null ? [] : SIDES) {
    for (const { request } of engine[side].holds) steps.push({ kind: 'expire', side, request });
  }
  for (const fault of engine.faults) {
    const step = faultStep(engine, fault);
    if (step) steps.push(step);
  }
  return steps;
}

function faultStep(engine: Engine, { kind, request, pages }: PendingFault): FaultStep | null {
  if (kind === 'disconnect' && engine.router.open.includes(request)) return { kind, request };
  if (kind === 'release-twice' && pages) return { kind, request };
  if (kind !== 'release-early') return null;
  return engine.decode.admitted.some((entry) => entry.request === request && decode.isRunning(entry))
    ? { kind, request }
    : null;
}

export function applyStep(engine: Engine, step: Step): Effects {
  switch (step.kind) {
    case 'arrive':
      engine.faults = [...engine.faults, ...step.faults.map((kind) => ({ request: step.spec.request, kind }))];
      return turnOf(engine, 'router', (turn) => router.arrive(engine.router, step.spec, turn));
    case 'deliver':
      return turnOf(engine, step.to, (turn) => deliver(engine, step.from, step.to, turn));
    case 'prefill-admit':
      return turnOf(engine, 'prefill', (turn) => prefill.admit(engine.prefill, turn));
    case 'prefill-forward':
      return turnOf(engine, 'prefill', (turn) => prefill.forward(engine.prefill, turn));
    case 'land':
      return turnOf(engine, 'prefill', (turn) => prefill.landBatch(engine.prefill, step.request, turn));
    case 'decode-admit':
      return turnOf(engine, 'decode', (turn) => decode.admit(engine.decode, turn));
    case 'decode-step':
      return turnOf(engine, 'decode', (turn) => decode.step(engine.decode, turn));
    case 'expire':
      return turnOf(engine, step.side, (turn) => expireHold(engine[step.side], step.request, turn));
    default:
      return inflict(engine, step);
  }
}

function inflict(engine: Engine, { kind, request }: FaultStep): Effects {
  const fault = findFault(engine.faults, request, kind);
  engine.faults = engine.faults.filter((other) => other !== fault);
  if (kind === 'disconnect') return turnOf(engine, 'router', (turn) => router.disconnect(engine.router, request, turn));
  return turnOf(engine, 'decode', (turn) => {
    turn.emit({ kind: 'misfreed', request, how: kind === 'release-early' ? 'early' : 'twice' });
    if (kind === 'release-early') decode.releaseEarly(engine.decode, request, turn);
    else freePages(engine.decode, request, required(fault?.pages, 'freed pages'), turn);
  });
}

/** Tells the worker how its operation went. Call it before the next step. */
export function completeOperation(engine: Engine, operation: PageOperation, outcome: Outcome): Effects {
  return turnOf(engine, 'side' in operation ? operation.side : 'decode', (turn) => {
    if (operation.kind === 'verify') {
      decode.afterVerify(engine.decode, outcome, turn);
    } else if (operation.kind === 'checksum') {
      if (operation.side === 'decode') decode.afterChecksum(engine.decode, operation.request, outcome, turn);
      else prefill.afterChecksum(engine.prefill, operation.request, outcome, turn);
    } else if (operation.kind === 'forward') {
      if (operation.side === 'decode')
        decode.afterForward(engine.decode, required(operation.spans[0], 'span').count, outcome, turn);
      else prefill.afterForward(engine.prefill, required(operation.spans[0], 'chunk'), outcome, turn);
    }
  });
}

function deliver(engine: Engine, from: Party, to: Party, turn: Turn): void {
  const message = required(linkBetween(engine.links, from, to).queue.shift(), `message from ${from} to ${to}`);
  turn.emit({ kind: 'delivered', from, to, message });
  if (to === 'router') router.receive(engine.router, { from, to, message }, turn);
  else if (to === 'prefill') prefill.receive(engine.prefill, message, turn);
  else decode.receive(engine.decode, message, turn);
}

function turnOf(engine: Engine, party: Party, act: (turn: Turn) => void): Effects {
  const effects: Effects = { events: [], operations: [] };
  const suffers: Turn['suffers'] = (request, kind) => findFault(engine.faults, request, kind) !== undefined;
  act({
    config: engine.config,
    emit(event) {
      effects.events.push(event);
      engine.faults = rememberRelease(engine.faults, event);
    },
    suffers,
    queue: (operation) => effects.operations.push(operation),
    send(to, message) {
      const dropped = message.kind === 'drained' && suffers(message.request, 'lose-drain-ack');
      if (!dropped) linkBetween(engine.links, party, to).queue.push(message);
      effects.events.push({ kind: dropped ? 'dropped' : 'sent', from: party, to, message });
    },
  });
  return effects;
}
