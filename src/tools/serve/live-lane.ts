// One lane's driver, kept running, with its arrivals and disconnects coming from outside.

import type { RequestReport } from '../../audit/report';
import { remembered } from '../../base/collections';
import { InputError } from '../../base/errors';
import { required } from '../../base/required';
import type { Engine, Step } from '../../engine/engine';
import type { OwnPolicy } from '../../engine/policy';
import { nextToRun } from '../../engine/prefill';
import type { Backend } from '../../kv/store';
import type { Model } from '../../models/model';
import type { EngineConfig } from '../../protocol/config';
import type { WorkerId } from '../../protocol/workers';
import { arrivalOf } from '../../run/arrivals';
import type { Keyed } from '../../run/cache-keys';
import type { TimedStep } from '../../run/clock';
import type { Call, Clients } from '../../run/driver';
import { Driver } from '../../run/driver';
import type { OnText } from '../../run/reply';
import { ApiError } from './errors';
import { Pacer } from './pacer';

export interface LiveCall extends Call, Pick<Keyed, 'cacheSalt' | 'image'> {
  maxTokens: number;
  prefillWorker?: number;
  decodeWorker?: number;
}

export interface Completion {
  report: RequestReport;
  text: string;
  exposedTenants: string[];
  quotedTenants: string[];
  revealedTenants: string[];
}

type Totals = Record<'requests' | 'aborted' | 'promptTokens' | 'cachedTokens' | 'outputTokens', number>;

export interface Ticket {
  ending: Promise<Completion>;
  /** The client has gone. */
  leave(): void;
}

/** What is remembered about ended requests is swept after this many more, or this many more tokens of prompts. */
const SWEEP_EVERY = { requests: 1_024, tokens: 2 ** 23 };

export class LiveLane {
  readonly pacer = new Pacer();
  private readonly driver: Driver;
  private readonly inbox: Step[] = [];
  private readonly waiting = new Map<
    number,
    { end(ending: Completion): void; fail(error: Error): void; onText?: OnText }
  >();
  /** Outlives a request for as long as a page holds its tokens. */
  private readonly calls = new Map<number, Call>();
  private unswept = { requests: 0, tokens: 0 };
  private arrivals = 0;
  private readonly totals = new Map<WorkerId, Totals>();
  private running = false;
  private stopped = false;
  private failure: ApiError | undefined;

  constructor(
    readonly config: EngineConfig,
    readonly model: Model,
    backend: Backend,
    private readonly policy: OwnPolicy = {},
    /** Hears why the policy failed. The lane then answers every request with that. */
    private readonly onFailure?: (error: InputError) => void,
  ) {
    const callOf = (request: number): Call => required(this.calls.get(request), 'call');
    const clients: Clients = {
      callOf,
      streamOf: (request) => this.waiting.get(request)?.onText,
      onEnd: (report, pieces) => {
        this.count(report);
        const tenantsOf = (requests: number[]): string[] =>
          [...new Set(requests.map((each) => callOf(each).tenant))].sort();
        this.waiting.get(report.request)?.end({
          report,
          text: pieces.join(''),
          exposedTenants: tenantsOf(report.exposedRequests),
          revealedTenants: tenantsOf(report.revealedRequests),
          quotedTenants: tenantsOf(report.quotes.map((quote) => quote.request)),
        });
        this.waiting.delete(report.request);
      },
    };
    this.driver = new Driver(config, model, backend, clients, policy);
  }

  /** How many requests it holds anything for, ended ones included. */
  get remembered(): number {
    return this.calls.size + [...this.driver.requests()].length + this.driver.engine.faults.size;
  }

  /** It is at work on some request's tokens, and not merely waiting. */
  get isComputing(): boolean {
    const { prefills, decodes } = this.driver.engine;
    return (
      decodes.some(({ runningBatch }) => runningBatch.length > 0) ||
      prefills.some((each) => nextToRun(each, this.config))
    );
  }

  submit(call: LiveCall, onText?: OnText): Ticket {
    if (this.failure) return { ending: Promise.reject(this.failure), leave: () => undefined };
    const request = this.arrivals++;
    this.sweepIfDue(call);
    // A disconnect here is a real one.
    const faults = call.faults.filter(({ kind }) => kind !== 'disconnect');
    const ending = new Promise<Completion>((end, fail) => this.waiting.set(request, { end, fail, onText }));
    this.calls.set(request, { ...call, faults });
    try {
      this.post(arrivalOf(request, { ...call, promptTokens: call.tokens.length, faults }, this.config, this.policy));
    } catch (error) {
      this.fail(error);
    }
    return { ending, leave: () => this.post({ kind: 'disconnect', request }) };
  }

  /** Leaves no timer to keep the process alive. Requests under way never end. */
  stop(): void {
    this.stopped = true;
    this.pacer.wake();
  }

  get engine(): Engine {
    return this.driver.engine;
  }

  /** Of the requests that have ended on a decode worker. */
  totalsOf(decode: WorkerId): Totals {
    return remembered(this.totals, decode, () => ({
      requests: 0,
      aborted: 0,
      promptTokens: 0,
      cachedTokens: 0,
      outputTokens: 0,
    }));
  }

  private count({ pair, status, error, promptTokens, cachedTokens, replyTokens }: RequestReport): void {
    const totals = this.totalsOf(required(pair, 'workers').decode);
    if (error?.code === 'cancelled') totals.aborted++;
    if (status !== 200) return;
    totals.requests++;
    totals.promptTokens += promptTokens;
    totals.cachedTokens += cachedTokens;
    totals.outputTokens += replyTokens;
  }

  private post(step: Step): void {
    this.inbox.push(step);
    this.pacer.wake();
    if (!this.running) this.run().catch((error) => this.fail(error));
  }

  /** Any failure but a policy's is a bug of ours, and ends the process. */
  private fail(error: unknown): void {
    if (!(error instanceof InputError)) throw error;
    this.failure ??= new ApiError(500, 'policy_failed', error.message);
    this.stop();
    for (const { fail } of this.waiting.values()) fail(this.failure);
    this.waiting.clear();
    this.calls.clear();
    this.onFailure?.(error);
  }

  private async run(): Promise<void> {
    this.running = true;
    for (let next = this.next(); next && !this.stopped; next = this.next()) {
      if (!(await this.pacer.reach(next.dueMs))) continue;
      const { step } = next;
      if (step === this.inbox[0]) this.inbox.shift();
      if (step.kind !== 'disconnect' || this.waiting.has(step.request)) await this.driver.take(next);
    }
    this.running = false;
  }

  private next(): TimedStep | undefined {
    const [{ clock }, [step]] = [this.driver, this.inbox];
    return clock.earliest(step && { step, dueMs: this.pacer.nowMs(clock.nowMs) });
  }

  /** Forgets each request that is not under way, in a pool, or read by one that is. */
  private sweepIfDue({ tokens }: Call): void {
    this.unswept.tokens += tokens.length;
    if (++this.unswept.requests < SWEEP_EVERY.requests && this.unswept.tokens < SWEEP_EVERY.tokens) return;
    this.unswept = { requests: 0, tokens: 0 };
    const { audit, engine } = this.driver;
    const needed = new Set([
      ...this.waiting.keys(),
      ...this.driver.requests(),
      ...audit.requestsRead(),
      ...Array.from(audit.ledger.latest.values(), ({ origin }) => origin),
    ]);
    for (const { slots } of audit.ledger.pools.values()) {
      for (const { value } of slots.runs()) {
        for (const request of [value.writer, value.origin, ...(value.reply?.blended?.keys() ?? [])])
          needed.add(request);
      }
    }
    for (const request of this.calls.keys()) {
      if (needed.has(request)) continue;
      this.calls.delete(request);
      engine.faults.delete(request);
    }
  }
}
