// One lane's engine, kept running, with its arrivals and disconnects coming from outside.
import { Audit } from '../../audit/audit';
import type { RequestReport } from '../../audit/report';
import { required } from '../../base/required';
import { createEngine, possibleSteps, type Step } from '../../engine/engine';
import type { Pools } from '../../kv/pools';
import { denseReply } from '../../models/copy/reference';
import type { EngineConfig } from '../../protocol/config';
import type { TraceEvent } from '../../protocol/events';
import { SIDES } from '../../protocol/pages';
import { Clock, type TimedStep } from '../../run/clock';
import { Simulation } from '../../run/simulation';
import type { PlannedRequest } from '../../scenario/types';
import { Pacer } from './pacer';
import { ReplyText } from './reply-text';

export type Call = Pick<PlannedRequest, 'tenant' | 'tokens' | 'maxTokens' | 'stop' | 'faults'>;

export interface Completion {
  report: RequestReport;
  text: string;
  /** A stop string ended it. */
  stopped: boolean;
  exposedTenants: string[];
}

export interface Ticket {
  ending: Promise<Completion>;
  /** The client has gone. */
  leave(): void;
}

interface OpenCall extends Call {
  reply: ReplyText;
  end(ending: Completion): void;
}

/** How many requests pass between two sweeps of what is remembered about ended ones. */
const SWEEP_EVERY = 1_024;

export class LiveLane {
  readonly pacer = new Pacer();
  private readonly simulation: Simulation;
  private readonly audit: Audit;
  private readonly clock: Clock;
  private readonly inbox: Step[] = [];
  private readonly open = new Map<number, OpenCall>();
  /** Answered, though a worker may still need the prompt. */
  private readonly retiring = new Set<number>();
  /** Outlives a request for as long as a page holds its tokens. */
  private readonly callers = new Map<number, Pick<Call, 'tenant' | 'faults'>>();
  private arrivals = 0;
  private running = false;

  constructor(
    readonly config: EngineConfig,
    pools: Pools,
  ) {
    const callOf = (request: number): OpenCall => required(this.open.get(request), 'open call');
    const tenantOf = (request: number): string => required(this.callers.get(request), 'caller').tenant;
    this.simulation = new Simulation(createEngine(config), pools, callOf);
    this.clock = new Clock(config, (request) => this.callers.get(request)?.faults ?? []);
    const healthyReply = (request: number, count: number): number[] => denseReply(callOf(request).tokens, count);
    this.audit = new Audit(config, { tenantOf, healthyReply }, (report) => {
      const { reply, end } = callOf(report.request);
      const exposedTenants = [...new Set(report.exposedRequests.map(tenantOf))].sort();
      this.retiring.add(report.request);
      end({ report, ...reply.finish(report.status === 200), exposedTenants });
    });
  }

  /** How many requests it holds anything for, ended ones included. */
  get remembered(): number {
    return this.open.size + this.callers.size;
  }

  submit(call: Call, onText?: (text: string) => void): Ticket {
    const request = this.arrivals++;
    if (request % SWEEP_EVERY === 0) this.sweep();
    // A disconnect here is a real one.
    const faults = call.faults.filter(({ kind }) => kind !== 'disconnect');
    const ending = new Promise<Completion>((end) =>
      this.open.set(request, { ...call, reply: new ReplyText(call.stop, onText), end }),
    );
    this.callers.set(request, { tenant: call.tenant, faults });
    const spec = { request, promptTokens: call.tokens.length, maxTokens: call.maxTokens };
    this.post({ kind: 'arrive', spec, faults: faults.map(({ kind }) => kind) });
    return { ending, leave: () => this.post({ kind: 'disconnect', request }) };
  }

  private post(step: Step): void {
    this.inbox.push(step);
    this.pacer.wake();
    // A failure in here is a bug of ours, and ends the process.
    if (!this.running) void this.run();
  }

  private async run(): Promise<void> {
    this.running = true;
    for (let next = this.next(); next; next = this.next()) {
      if (!(await this.pacer.reach(next.dueMs))) continue;
      const { step } = next;
      if (step === this.inbox[0]) this.inbox.shift();
      if (step.kind === 'disconnect' && !this.simulation.engine.router.open.includes(step.request)) continue;
      this.clock.moveTo(next);
      const events = await this.simulation.take(step);
      this.clock.charge(events);
      for (const event of events) this.observe(event);
      for (const request of this.retiring) {
        if (!this.isInEngine(request) && this.retiring.delete(request)) this.open.delete(request);
      }
    }
    this.running = false;
  }

  private next(): TimedStep | undefined {
    const [step] = this.inbox;
    return this.clock.earliest(
      possibleSteps(this.simulation.engine),
      step && { step, dueMs: this.pacer.nowMs(this.clock.nowMs) },
    );
  }

  private observe(event: TraceEvent): void {
    if (event.kind === 'sampled')
      for (const { request, token } of event.samples) this.open.get(request)?.reply.append(token);
    if (event.kind === 'started') this.open.get(event.request)?.reply.start();
    this.audit.observe(event, this.clock.nowMs);
  }

  private isInEngine(request: number): boolean {
    const { prefill, decode, links } = this.simulation.engine;
    const lists = [prefill.requests, decode.preallocation, decode.admitted, ...links.map(({ queue }) => queue)];
    return lists.some((entries) => entries.some((entry) => entry.request === request));
  }

  /** Forgets each older request that is not open, in a pool, or read by one that is. */
  private sweep(): void {
    const needed = new Set([
      ...this.open.keys(),
      ...this.audit.requestsRead(),
      ...this.audit.ledger.inherited.values(),
    ]);
    for (const side of SIDES) {
      for (const page of this.audit.ledger[side].contents) for (const { origin } of page) needed.add(origin);
    }
    for (const request of this.callers.keys()) {
      if (request < this.arrivals - SWEEP_EVERY && !needed.has(request)) this.callers.delete(request);
    }
    const { engine } = this.simulation;
    engine.faults = engine.faults.filter(({ request }) => this.callers.has(request));
  }
}
