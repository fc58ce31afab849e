// The one driver: an engine, its pools, its clock and its audit, and the replies under way.
// A scenario's lane and a served one differ only in where their clients come from, and in how fast time passes.

import type { Customers } from '../audit/audit';
import { Audit } from '../audit/audit';
import type { Ledger } from '../audit/ledger';
import type { RequestReport } from '../audit/report';
import { required } from '../base/required';
import type { Engine } from '../engine/engine';
import { createEngine, isUnderWay } from '../engine/engine';
import type { OwnPolicy } from '../engine/policy';
import type { Backend, KvStore } from '../kv/store';
import type { Model, Prediction } from '../models/model';
import type { EngineConfig } from '../protocol/config';
import type { TraceEvent, TraceStep } from '../protocol/events';
import type { Fault } from '../protocol/faults';
import type { Span } from '../protocol/operations';
import type { Prompt, Stretch } from '../protocol/prompts';
import type { TimedStep } from './clock';
import { Clock } from './clock';
import type { Forward, Machine } from './machine';
import { equip, takeStep } from './machine';
import { type OnText, Reply } from './reply';

/** What a client sent. */
export interface Call {
  tenant: string;
  tokens: Prompt;
  /** The part of the prompt that is not the template's. */
  typed: Stretch;
  adapter?: string;
  stop: readonly string[];
  /** The reply goes on past an end token, as benchmarks ask. */
  ignoresEnd?: boolean;
  faults: readonly Fault[];
}

export interface Clients {
  /** Asked for as long as the request is under way, or any page holds its tokens. */
  callOf(request: number): Call;
  /** `pieces` is the text that reached the client, token by token. */
  onEnd(report: RequestReport, pieces: string[]): void;
  /** Where to send a request's text as it becomes sure, if anywhere. */
  streamOf?(request: number): OnText | undefined;
  /** Hears each event as soon as the ledger has it. By the end of a step, an ended request's table is gone. */
  onEvent?(event: TraceEvent, ledger: Ledger): void;
  /** With this, the model is asked how each page scored for each token. */
  onPageScores?(request: number, scores: Int32Array): void;
}

/** Lanes send the same prompts, so each reference answer is worked out once. */
const healthyReplies = new WeakMap<Call, readonly number[]>();
const NO_BYTES = new Uint8Array();

export class Driver {
  readonly engine: Engine;
  readonly clock: Clock;
  readonly audit: Audit;
  private readonly machine: Machine;
  /** Every request under way has one. Decode may go on writing it after its client has left. */
  private readonly replies = new Map<number, Reply>();

  constructor(
    config: EngineConfig,
    model: Model,
    backend: Backend,
    private readonly clients: Clients,
    policy?: OwnPolicy,
  ) {
    const { callOf } = clients;
    const promptOf = (request: number): Prompt => callOf(request).tokens;
    const adapterOf = (request: number): string | undefined => callOf(request).adapter;
    const onTokens: Machine['onTokens'] = backend.name === 'symbolic' ? () => [] : (...heard) => this.hear(...heard);
    this.engine = createEngine(config, policy);
    this.clock = new Clock(this.engine, (request) => callOf(request).faults);
    this.machine = {
      ...equip(config, model, backend),
      promptOf,
      adapterOf,
      onTokens,
      explains: clients.onPageScores !== undefined,
    };
    const customers: Customers = {
      tenantOf: (request) => callOf(request).tenant,
      promptOf,
      adapterOf,
      typedIn: (request) => callOf(request).typed,
      isHealthyReply: (request, reply) => isHealthyReply(model, callOf(request), reply),
      trained: model.trained,
    };
    this.audit = new Audit(config, customers, (report) =>
      clients.onEnd(report, this.replyOf(report.request).finish(report.status === 200)),
    );
  }

  async take(timed: TimedStep): Promise<TraceStep> {
    const events = await takeStep(this.engine, timed.step, this.machine);
    this.clock.pass(timed, events);
    const atMs = this.clock.nowMs;
    for (const event of events) {
      if (event.kind === 'arrived') this.begin(event.request);
      if (event.kind === 'admitted' && event.maxTokens === 0) this.replyOf(event.request).withhold();
      if (event.kind === 'started') this.replyOf(event.request).start();
      this.audit.observe(event, atMs);
      this.clients.onEvent?.(event, this.audit.ledger);
    }
    for (const event of events)
      if ('request' in event && !isUnderWay(this.engine, event.request)) this.forget(event.request);
    return { atMs, events };
  }

  /** The requests that are under way. */
  requests(): Iterable<number> {
    return this.replies.keys();
  }

  /** Whoever made the driver destroys this. */
  get store(): KvStore {
    return this.machine.store;
  }

  private begin(request: number): void {
    this.replies.set(request, new Reply(this.clients.callOf(request).stop, this.clients.streamOf?.(request)));
  }

  private forget(request: number): void {
    this.replies.delete(request);
    this.clock.forget(request);
  }

  private hear({ worker, spans }: Forward, predictions: Prediction[], events: TraceEvent[]): boolean[] {
    const samples = predictions.map(({ token, position, drewOn, pageScores }, index) => {
      const { request } = spans[index] as Span;
      if (pageScores) this.clients.onPageScores?.(request, pageScores);
      return { request, token, position, ...(drewOn && { drewOn }) };
    });
    events.push({ kind: 'sampled', samples, worker });
    const { bytesOf, endTokens, specialTokens } = this.machine.model.tokenizer;
    return samples.map(({ request, token }) => {
      const reply = this.replyOf(request);
      const ends = endTokens.has(token) && !this.clients.callOf(request).ignoresEnd;
      const replyTokens = ends ? reply.end() : reply.append(specialTokens.has(token) ? NO_BYTES : bytesOf(token));
      if (replyTokens !== null) events.push({ kind: 'stopped', request, replyTokens });
      return replyTokens !== null;
    });
  }

  private replyOf(request: number): Reply {
    return required(this.replies.get(request), 'reply');
  }
}

function isHealthyReply(model: Model, call: Call, reply: readonly number[]): boolean {
  const known = healthyReplies.get(call);
  if (known && reply.every((token, index) => token === known[index])) return true;
  const healthy = model.isHealthyReply(call.tokens, reply, call.adapter);
  if (healthy) healthyReplies.set(call, reply);
  return healthy;
}
