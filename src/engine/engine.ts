// The engine is a state machine over plain data: list the steps that could happen next, apply one.
// It has no clock, text or tensors. Its driver chooses the step and runs the page operations.
// The bug is in admission.ts.
import type { TraceEvent } from '../trace/events';
import type { Party, RequestSpec } from '../trace/messages';
import type { Outcome, PageOperation } from '../trace/operations';
import { poolPages } from '../trace/pages';
import { required } from '../trace/required';
import { createAllocator } from './allocator';
import type { EngineConfig } from './config';
import * as decode from './decode';
import { createLinks, deliverable, type Link, linkBetween } from './links';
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
}

export type Step =
  /** Comes from outside: the driver knows who is about to call. */
  | { kind: 'arrive'; spec: RequestSpec }
  | { kind: 'deliver'; from: Party; to: Party }
  | { kind: 'prefill-admit' }
  | { kind: 'prefill-forward'; request: number; tokens: number }
  | { kind: 'land'; request: number; pages: number }
  | { kind: 'decode-admit' }
  | { kind: 'decode-step' };

/** What a step did, and what it asks of the pools. Answer each operation with `completeOperation`. */
export interface Effects {
  events: TraceEvent[];
  operations: PageOperation[];
}

export function createEngine(config: EngineConfig): Engine {
  return {
    config,
    router: { open: [] },
    prefill: { side: 'prefill', allocator: createAllocator(poolPages(config, 'prefill')), requests: [], wire: [] },
    decode: {
      side: 'decode',
      allocator: createAllocator(poolPages(config, 'decode')),
      preallocation: [],
      admitted: [],
    },
    links: createLinks(),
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
  if (engine.decode.admitted.some(decode.isRunning)) steps.push({ kind: 'decode-step' });
  return steps;
}

export function applyStep(engine: Engine, step: Step): Effects {
  switch (step.kind) {
    case 'arrive':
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
  }
}

/** Tells the worker how its operation went. Call it before the next step. */
export function completeOperation(engine: Engine, operation: PageOperation, outcome: Outcome): Effects {
  if (operation.kind !== 'forward') return { events: [], operations: [] };
  return turnOf(engine, operation.side, (turn) => {
    if (operation.side === 'decode') decode.afterStep(engine.decode, outcome, turn);
    else prefill.afterForward(engine.prefill, required(operation.spans[0], 'chunk'), outcome, turn);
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
  act({
    config: engine.config,
    emit: (event) => effects.events.push(event),
    queue: (operation) => effects.operations.push(operation),
    send(to, message) {
      linkBetween(engine.links, party, to).queue.push(message);
      effects.events.push({ kind: 'sent', from: party, to, message });
    },
  });
  return effects;
}
