// A disaggregated LLM server, as a state machine over plain data. For the bug and its fix, open policy.ts.
//
// One healthy request:
//
//   1. router.ts                  picks two workers, and sends the whole request to both
//   2. prefill.ts, decode.ts      each validates its length alone (lengths.ts), and admits it (policy.ts)
//   3. decode.ts                  reserves pages for the prompt (page-pool.ts)
//   4. connector/push.ts          sends prefill their handles (message-queues.ts)
//   5. prefill.ts                 computes the prompt into its own pages, reusing any that it has (prefix-cache.ts, host-tier.ts)
//   6. connector/kv-transfer.ts   copies those pages into decode's
//   7. decode.ts                  attends over its pages for each token, and then frees them
//   8. router.ts                  answers the client
//
// The engine has no clock, text or tensors. `possibleSteps` lists what could happen next, and `applyStep` does one.
// Its driver chooses the step and runs the page operations: src/run by a clock, and the explorer in every order.

import { required } from '../base/required';
import type { EngineConfig } from '../protocol/config';
import type { RouterEvent, TraceEvent, WorkerEvent } from '../protocol/events';
import { type FaultKind, type FaultTarget, isMessage } from '../protocol/faults';
import { hostPages, type Leg, legOf, ofRole, rejectionOf, roleOf } from '../protocol/fleet';
import type { Message, Placement, RequestSpec } from '../protocol/messages';
import type { Outcome, PageOperation, PageWork } from '../protocol/operations';
import type { Party, WorkerConfig, WorkerId } from '../protocol/workers';
import type { KvConnector, WorkerContext } from './connector/connector';
import { batchPages, failSend, findTransfer, type KvTransfers, land, type TransferId } from './connector/kv-transfer';
import { pullConnector } from './connector/pull';
import { pushConnector } from './connector/push';
import type { RouterContext } from './context';
import * as decode from './decode';
import { armFaults, type Faults, findFault, rememberRelease, spendFault } from './faults';
import { createHostTier, type HostTier } from './host-tier';
import { awaitsRequest, canDeliver, type MessageQueue, popMessage, pushMessage } from './message-queues';
import { endHoldTimer, freePages } from './page-pool';
import { builtInPolicy, type OwnPolicy, type Policy } from './policy';
import * as prefill from './prefill';
import * as router from './router';

export type Worker = prefill.PrefillWorker | decode.DecodeWorker;

/** All that a step can change. */
export interface EngineState {
  router: router.Router;
  prefills: prefill.PrefillWorker[];
  decodes: decode.DecodeWorker[];
  messageQueues: MessageQueue[];
  kvTransfers: KvTransfers;
  /** It has no pages where the lane has no host tier. */
  host: HostTier;
  faults: Faults;
}

export interface Engine extends EngineState {
  readonly config: EngineConfig;
  readonly connector: KvConnector;
  /** The workers of a fleet may run different versions. */
  readonly policies: ReadonlyMap<WorkerId, Policy>;
}

export function createEngine(config: EngineConfig, own: OwnPolicy = {}): Engine {
  const { workers, defences } = config;
  if (config.hasPolicy && Object.keys(own).length === 0) throw new TypeError('A lane came without its policy');
  const policyOf = (worker: WorkerConfig): Policy => ({
    ...builtInPolicy(rejectionOf(worker, config), defences),
    ...own,
  });
  return {
    config,
    connector: config.transfer === 'pull' ? pullConnector : pushConnector,
    policies: new Map(workers.map((worker) => [worker.id, policyOf(worker)])),
    router: router.createRouter(),
    prefills: ofRole(config, 'prefill').map(prefill.createPrefill),
    decodes: ofRole(config, 'decode').map(decode.createDecode),
    messageQueues: [],
    kvTransfers: new Map(),
    host: createHostTier(hostPages(config)),
    faults: new Map(),
  };
}

export function workersIn({ prefills, decodes }: Engine): Worker[] {
  return [...prefills, ...decodes];
}

export function findWorker({ prefills, decodes }: Engine, id: WorkerId): Worker {
  const isIt = (worker: Worker): boolean => worker.id === id;
  return required(decodes.find(isIt) ?? prefills.find(isIt), 'worker');
}

/** Whether any party still has work to do for the request, or pages kept for it. */
export function isUnderWay(engine: Engine, request: number): boolean {
  return (
    engine.router.open.has(request) ||
    engine.kvTransfers.has(request) ||
    findFault(engine.faults, request, 'release-twice')?.freed !== undefined ||
    engine.prefills.some(({ connectorState }) => connectorState.leases.has(request)) ||
    engine.decodes.some(({ pool }) => pool.gpuQueue.some((queued) => queued.request === request)) ||
    workersIn(engine).some(
      ({ id, requests, pool }) =>
        requests.has(request) || pool.holds.has(request) || awaitsRequest(engine.messageQueues, id, request),
    )
  );
}

/** One party's turn. */
export type Step =
  /** Comes from outside: the driver knows who is about to call. */
  | {
      kind: 'arrive';
      spec: RequestSpec;
      placement: Placement;
      faults: readonly FaultKind[];
      losses: readonly FaultTarget[];
    }
  | { kind: 'deliver'; from: Party; to: Party }
  | { kind: 'prefill-admit' | 'decode-admit' | 'decode-queued'; worker: WorkerId }
  | { kind: 'prefill-schedule'; worker: WorkerId; request: number }
  | { kind: 'prefill-forward'; worker: WorkerId; request: number; tokens: number }
  | {
      kind: 'land' | 'fail-send';
      worker: WorkerId;
      request: number;
      transfer: TransferId;
      leg: Leg;
      first: number;
      pages: number;
    }
  | { kind: 'decode-step'; worker: WorkerId; tokens: number }
  | { kind: 'expire' | 'expire-lease' | 'release-early' | 'release-twice'; worker: WorkerId; request: number }
  | { kind: 'disconnect'; request: number };

/** Of two steps that are due together, the lower goes first. Stored scenarios depend on this. */
export const PRECEDENCE: Record<Step['kind'], number> = {
  deliver: 0,
  'prefill-admit': 1,
  'prefill-schedule': 2,
  'prefill-forward': 2,
  land: 3,
  'decode-admit': 4,
  'decode-queued': 5,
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
  const requests = new Set([...engine.kvTransfers.keys(), ...engine.faults.keys()]);
  for (const { pool } of workersIn(engine)) for (const request of pool.holds.keys()) requests.add(request);
  for (const { connectorState } of engine.prefills)
    for (const request of connectorState.leases.keys()) requests.add(request);
  const steps = queueSteps(engine);
  for (const request of requests) steps.push(...requestSteps(engine, request));
  return steps.sort((a, b) => PRECEDENCE[a.kind] - PRECEDENCE[b.kind]);
}

/** The head of each queue. There are few of these, however many requests wait. */
export function queueSteps({ config, messageQueues, prefills, decodes }: Engine): Step[] {
  const steps: Step[] = [];
  for (const queue of messageQueues)
    if (canDeliver(messageQueues, queue)) steps.push({ kind: 'deliver', from: queue.from, to: queue.to });
  for (const each of prefills) {
    const [worker, next] = [each.id, prefill.nextToRun(each, config)];
    if (each.bootstrapQueue.length > 0) steps.push({ kind: 'prefill-admit', worker });
    if (!next) continue;
    const { request } = next;
    if (prefill.needsScheduling(next, config)) steps.push({ kind: 'prefill-schedule', worker, request });
    else steps.push({ kind: 'prefill-forward', worker, request, tokens: prefill.nextChunkTokens(next, config) });
  }
  for (const each of decodes) {
    const worker = each.id;
    if (decode.canAdmit(each, config)) steps.push({ kind: 'decode-admit', worker });
    if (each.pool.gpuQueue.length > 0) steps.push({ kind: 'decode-queued', worker });
    if (each.runningBatch.length > 0)
      steps.push({ kind: 'decode-step', worker, tokens: decode.nextStepTokens(each, config) });
  }
  return steps;
}

/** One request's landings, timers and faults. They change only in a step that has an event with its `request`. */
export function requestSteps(engine: Engine, request: number): Step[] {
  const { config, prefills, decodes } = engine;
  const batches = (engine.kvTransfers.get(request) ?? [])
    .filter(({ behind }) => behind === undefined)
    .map((each) => {
      const pages = batchPages(each, config);
      return { worker: each.postedBy, request, transfer: each.id, leg: legOf(each), first: each.landedPages, pages };
    });
  const steps = batches.map((batch): Step => ({ kind: 'land', ...batch }));
  for (const { id, pool } of config.defences.holdMs === null ? [] : workersIn(engine)) {
    if (pool.holds.get(request)?.timerEnded === false) steps.push({ kind: 'expire', worker: id, request });
  }
  for (const { id, connectorState } of prefills) {
    if (connectorState.leases.get(request)?.renewed === false)
      steps.push({ kind: 'expire-lease', worker: id, request });
  }
  for (const { kind, freed } of engine.faults.get(request) ?? []) {
    if (kind === 'disconnect' && engine.router.open.has(request)) steps.push({ kind, request });
    if (kind === 'release-twice' && freed) steps.push({ kind, worker: freed.worker, request });
    if (kind === 'fail-send')
      steps.push(...batches.flatMap((batch) => (batch.leg === 'handoff' ? { kind, ...batch } : [])));
    if (kind !== 'release-early') continue;
    const running = decodes.find(({ requests }) => requests.get(request)?.stage === 'running');
    if (running) steps.push({ kind, worker: running.id, request });
  }
  return steps;
}

/** What a step did, and what it asks of the pools. Answer each operation in order, with `completeOperation`. */
export interface Effects {
  events: TraceEvent[];
  operations: PageOperation[];
}

export function applyStep(engine: Engine, step: Step): Effects {
  const effects: Effects = { events: [], operations: [] };
  const party = partyOf(step);
  if (party === 'router') stepRouter(engine, step, new RouterStep(engine, party, effects));
  else stepWorker(engine, step, new WorkerStep(engine, findWorker(engine, party), effects));
  return effects;
}

/** Tells a worker how its operation went, and adds what it does next to the step's effects. */
export function completeOperation(engine: Engine, operation: PageOperation, outcome: Outcome, effects: Effects): void {
  const context = new WorkerStep(engine, findWorker(engine, operation.worker), effects);
  const { worker } = context;
  if (worker.role === 'prefill') prefill.afterOperation(worker, operation, outcome, context);
  else decode.afterOperation(worker, operation, outcome, context);
}

function stepRouter(engine: Engine, step: Step, context: RouterStep): void {
  if (step.kind === 'arrive') {
    armFaults(engine.faults, step.spec.request, step.faults, step.losses);
    router.arrive(engine.router, step.spec, step.placement, context);
  } else if (step.kind === 'deliver') {
    router.receive(engine.router, step.from, context.takeMessage(step.from), context);
  } else if (step.kind === 'disconnect') {
    // A server's clients leave of their own accord, with no fault to spend.
    if (context.hasFault(step.request, step.kind)) spendFault(engine.faults, step.request, step.kind);
    router.disconnect(engine.router, step.request, context);
  }
}

/** First what the step does to the world outside the scheduler, then what the scheduler makes of it. */
function stepWorker({ kvTransfers, faults }: Engine, step: Step, context: WorkerStep): void {
  const { worker } = context;
  if (step.kind === 'land' || step.kind === 'fail-send') {
    const transfer = required(findTransfer(kvTransfers, step.request, step.transfer), 'transfer');
    if (step.leg !== 'handoff' && worker.role === 'prefill') {
      prefill.afterHostCopy(worker, transfer, land(transfer, context), context);
      return;
    }
    if (step.kind === 'fail-send') spendFault(faults, step.request, step.kind);
    (step.kind === 'land' ? land : failSend)(transfer, context);
    if (transfer.failed) return;
  }
  if (step.kind === 'expire') endHoldTimer(worker.pool, step.request, context);
  if (worker.role === 'prefill') stepPrefill(worker, step, context);
  else stepDecode(worker, step, faults, context);
}

function stepPrefill(worker: prefill.PrefillWorker, step: Step, context: WorkerStep): void {
  if (step.kind === 'deliver') prefill.receive(worker, step.from, context.takeMessage(step.from), context);
  if (step.kind === 'prefill-admit') prefill.admit(worker, context);
  if (step.kind === 'prefill-schedule') prefill.matchPrefix(worker, context);
  if (step.kind === 'prefill-forward') prefill.forward(worker, context);
  if (step.kind === 'land') prefill.afterLanding(worker, step.request, context);
  if (step.kind === 'fail-send') prefill.afterFailedSend(worker, step.request, context);
  if (step.kind === 'expire') prefill.afterHoldTimer(worker, step.request, context);
  if (step.kind === 'expire-lease') context.connector.sender.expireLease?.(worker, step.request, context);
}

function stepDecode(worker: decode.DecodeWorker, step: Step, faults: Faults, context: WorkerStep): void {
  if (step.kind === 'deliver') decode.receive(worker, step.from, context.takeMessage(step.from), context);
  if (step.kind === 'decode-admit') decode.admit(worker, context);
  if (step.kind === 'decode-queued') decode.runQueued(worker, context);
  if (step.kind === 'decode-step') decode.runBatch(worker, context);
  if (step.kind === 'land') decode.afterLanding(worker, step.request, context);
  if (step.kind === 'fail-send') decode.afterFailedSend(worker, step.request, context);
  if (step.kind === 'expire') decode.afterHoldTimer(worker, step.request, context);
  if (step.kind !== 'release-early' && step.kind !== 'release-twice') return;
  const { request, kind } = step;
  const { freed } = spendFault(faults, request, kind);
  context.emit({ kind: 'misfreed', request, how: freed ? 'twice' : 'early' });
  if (freed) freePages(worker.pool, request, freed.pages, context);
  else decode.releaseEarly(worker, request, context);
}

/** The part of a step's context that every party has. */
class PartyStep {
  readonly config: EngineConfig;

  constructor(
    protected readonly engine: Engine,
    private readonly party: Party,
    protected readonly effects: Effects,
  ) {
    this.config = engine.config;
  }

  takeMessage(from: Party): Message {
    const message = popMessage(this.engine.messageQueues, from, this.party);
    this.effects.events.push({ kind: 'delivered', from, to: this.party, message });
    return message;
  }

  send(to: Party, message: Message): void {
    const dropped =
      (message.kind === 'drained' && this.hasFault(message.request, 'lose-drain-ack')) ||
      this.isLost(message.request, (target) => isMessage(target, message, roleOf(this.config, to)));
    const event = { kind: dropped ? 'dropped' : 'sent', from: this.party, to, message } as const;
    if (!dropped) pushMessage(this.engine.messageQueues, event);
    this.effects.events.push(event);
  }

  hasFault(request: number, fault: FaultKind): boolean {
    return findFault(this.engine.faults, request, fault) !== undefined;
  }

  isLost(request: number, matches: (target: FaultTarget) => boolean): boolean {
    return findFault(this.engine.faults, request, 'lose')?.targets?.some(matches) ?? false;
  }
}

class RouterStep extends PartyStep implements RouterContext {
  emit(event: RouterEvent): void {
    this.effects.events.push(event);
  }
}

class WorkerStep extends PartyStep implements WorkerContext {
  readonly policy: Policy;
  readonly connector: KvConnector;
  readonly kvTransfers: KvTransfers;
  readonly host: HostTier;

  constructor(
    engine: Engine,
    readonly worker: Worker,
    effects: Effects,
  ) {
    super(engine, worker.id, effects);
    this.policy = required(engine.policies.get(worker.id), 'policy');
    this.connector = engine.connector;
    this.kvTransfers = engine.kvTransfers;
    this.host = engine.host;
  }

  emit(event: WorkerEvent): void {
    const { id, role } = this.worker;
    this.effects.events.push(Object.assign(event, { worker: id }));
    if (event.kind === 'released' && role === 'decode')
      rememberRelease(this.engine.faults, event.request, id, event.pages);
  }

  enqueue(work: PageWork): void {
    this.effects.operations.push(Object.assign(work, { worker: this.worker.id, pool: this.worker.pool.id }));
  }
}
