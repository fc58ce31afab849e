// Hands a step, or the answer to a page operation, to the party whose turn it is.

import { required } from '../base/required';
import type { EngineConfig } from '../protocol/config';
import type { RouterEvent, TraceEvent, WorkerEvent } from '../protocol/events';
import { type Cargo, type FaultKind, isMessage } from '../protocol/faults';
import type { Message } from '../protocol/messages';
import type { Outcome, PageOperation, PageWork } from '../protocol/operations';
import type { Party, WorkerId } from '../protocol/workers';
import { roleOf } from '../protocol/workers';
import * as decode from './decode';
import { afterStep, afterVerify, beginStep } from './decode-step';
import type { Engine } from './engine';
import { workersIn } from './engine';
import { findFault, rememberRelease, spendFault } from './faults';
import { dequeue, enqueue } from './links';
import type { PoolOwner } from './pool';
import { expireHold, freePages } from './pool';
import * as prefill from './prefill';
import * as prefillStep from './prefill-step';
import { expireLease } from './pull';
import * as router from './router';
import type { Step } from './steps';
import { partyOf } from './steps';
import { giveUp, land } from './transfer';
import type { Turn } from './turn';
import { isAwaited, type Wire } from './wire';

/** What a step did, and what it asks of the pools. Answer each operation in order, with `completeOperation`. */
export interface Effects {
  events: TraceEvent[];
  operations: PageOperation[];
}

export function applyStep(engine: Engine, step: Step): Effects {
  const effects: Effects = { events: [], operations: [] };
  act(engine, step, new PartyTurn(engine, partyOf(step), effects));
  return effects;
}

function act(engine: Engine, step: Step, turn: PartyTurn): void {
  const { prefills, decodes, faults } = engine;
  switch (step.kind) {
    case 'arrive':
      if (step.faults.length > 0)
        faults.set(
          step.spec.request,
          step.faults.map((kind) => (kind === 'lose' ? { kind, cargo: step.losses } : { kind })),
        );
      router.arrive(engine.router, step.spec, step.placement, turn);
      break;
    case 'deliver':
      deliver(engine, step.from, step.to, turn);
      break;
    case 'prefill-admit':
      prefill.admit(named(prefills, step.worker), turn);
      break;
    case 'prefill-schedule':
      prefillStep.schedule(named(prefills, step.worker), turn);
      break;
    case 'prefill-forward':
      prefillStep.forward(named(prefills, step.worker), turn);
      break;
    case 'land':
      landBatch(engine, step.worker, step.request, turn);
      break;
    case 'fail-send':
      spendFault(faults, step.request, step.kind);
      giveUp(step.request, turn);
      if (roleOf(step.worker) === 'prefill') prefill.afterGivingUp(named(prefills, step.worker), step.request, turn);
      else decode.afterGivingUp(named(decodes, step.worker), step.request, turn);
      break;
    case 'expire-lease':
      expireLease(named(prefills, step.worker), step.request, turn);
      break;
    case 'decode-admit':
      decode.admit(named(decodes, step.worker), turn);
      break;
    case 'decode-step':
      beginStep(named(decodes, step.worker), turn);
      break;
    case 'expire':
      expireHold(named(workersIn(engine), step.worker), step.request, turn);
      break;
    case 'disconnect':
      // A server's clients leave of their own accord, with no fault to spend.
      if (turn.suffers(step.request, step.kind)) spendFault(faults, step.request, step.kind);
      router.disconnect(engine.router, step.request, turn);
      break;
    case 'release-early':
      spendFault(faults, step.request, step.kind);
      turn.emit({ kind: 'misfreed', request: step.request, how: 'early' });
      decode.releaseEarly(named(decodes, step.worker), step.request, turn);
      break;
    case 'release-twice': {
      const { pages } = required(spendFault(faults, step.request, step.kind).freed, 'freed pages');
      turn.emit({ kind: 'misfreed', request: step.request, how: 'twice' });
      freePages(named(decodes, step.worker), step.request, pages, turn);
    }
  }
}

function landBatch(engine: Engine, poster: WorkerId, request: number, turn: PartyTurn): void {
  const awaited = isAwaited(engine.wire, request);
  land(request, turn);
  if (!awaited) return;
  if (roleOf(poster) === 'prefill') prefillStep.afterLanding(named(engine.prefills, poster), request, turn);
  else decode.afterLanding(named(engine.decodes, poster), request, turn);
}

function deliver(engine: Engine, from: Party, to: Party, turn: PartyTurn): void {
  const message = dequeue(engine.links, from, to);
  turn.effects.events.push({ kind: 'delivered', from, to, message });
  if (to === 'router') router.receive(engine.router, from, message, turn);
  else if (roleOf(to) === 'prefill') prefill.receive(named(engine.prefills, to), from, message, turn);
  else decode.receive(named(engine.decodes, to), from, message, turn);
}

/** Tells a worker how its operation went, and adds what it does next to the step's effects. */
export function completeOperation(engine: Engine, operation: PageOperation, outcome: Outcome, effects: Effects): void {
  const turn = new PartyTurn(engine, operation.worker, effects);
  if (roleOf(operation.worker) === 'prefill') {
    const worker = named(engine.prefills, operation.worker);
    if (operation.kind === 'forward')
      prefillStep.afterForward(worker, required(operation.spans[0], 'chunk'), outcome, turn);
    if (operation.kind === 'checksum') prefillStep.afterChecksum(worker, operation.request, outcome, turn);
    if (operation.kind === 'verify')
      prefillStep.afterVerifyingHit(worker, required(operation.spans[0], 'hit'), outcome, turn);
  } else {
    const worker = named(engine.decodes, operation.worker);
    if (operation.kind === 'checksum') decode.afterChecksum(worker, operation.request, outcome, turn);
    if (operation.kind === 'verify') afterVerify(worker, operation, outcome, turn);
    if (operation.kind === 'forward') afterStep(worker, operation.spans, outcome, turn);
  }
}

function named<Worker extends PoolOwner>(workers: readonly Worker[], id: WorkerId): Worker {
  return required(
    workers.find((worker) => worker.id === id),
    'worker',
  );
}

class PartyTurn implements Turn<WorkerEvent | RouterEvent> {
  readonly config: EngineConfig;
  readonly wire: Wire;

  constructor(
    private readonly engine: Engine,
    private readonly party: Party,
    readonly effects: Effects,
  ) {
    this.config = engine.config;
    this.wire = engine.wire;
  }

  emit(event: WorkerEvent | RouterEvent): void {
    const traced = event.kind === 'arrived' || event.kind === 'answered' ? event : this.signed(event);
    this.effects.events.push(traced);
    rememberRelease(this.engine.faults, traced);
  }

  send(to: Party, message: Message): void {
    const dropped =
      (message.kind === 'drained' && this.suffers(message.request, 'lose-drain-ack')) ||
      this.loses(message.request, (cargo) => isMessage(cargo, { to, message }));
    const event = { kind: dropped ? 'dropped' : 'sent', from: this.party, to, message } as const;
    if (!dropped) enqueue(this.engine.links, event);
    this.effects.events.push(event);
  }

  queue(work: PageWork): void {
    this.effects.operations.push(this.signed(work));
  }

  suffers(request: number, fault: FaultKind): boolean {
    return findFault(this.engine.faults, request, fault) !== undefined;
  }

  loses(request: number, is: (cargo: Cargo) => boolean): boolean {
    return findFault(this.engine.faults, request, 'lose')?.cargo?.some(is) ?? false;
  }

  private signed<T extends object>(deed: T): T & { worker: WorkerId } {
    return Object.assign(deed, { worker: this.party as WorkerId });
  }
}
