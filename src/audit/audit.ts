// The judge. It sees only the trace: it never asks the engine who owns what, and the engine never asks it.
import type { EngineConfig } from '../protocol/config';
import type { EventOf, TraceEvent } from '../protocol/events';
import { countPages } from '../protocol/pages';
import type { WorkerId } from '../protocol/workers';
import { roleOf } from '../protocol/workers';
import { createLedger, type Ledger } from './ledger';
import { badReads, sourceOf } from './reads';
import { Rechecks } from './rechecks';
import { record } from './record';
import { blankReport, type RequestReport, verdictOf } from './report';

export interface Customers {
  tenantOf(request: number): string;
  promptOf(request: number): ArrayLike<number>;
  /** The first `count` tokens of the dense reference's answer. */
  healthyReply(request: number, count: number): readonly number[];
  /** Begins every prompt, so it says nothing about anyone. */
  startToken: number;
}

/** Folds a stream of events, reports each request as it ends, and then forgets it. */
export class Audit {
  readonly ledger: Ledger;
  private readonly open = new Map<number, RequestReport>();
  private readonly rechecks: Rechecks;

  constructor(
    config: Pick<EngineConfig, 'pageTokens' | 'workers'>,
    private readonly customers: Customers,
    private readonly onReport: (report: RequestReport) => void,
  ) {
    this.ledger = createLedger(config, customers.promptOf);
    this.rechecks = new Rechecks(this.ledger);
  }

  observe(event: TraceEvent, atMs: number): void {
    this.rechecks.observe(event);
    record(this.ledger, event);
    if (event.kind === 'arrived') this.open.set(event.request, { ...blankReport(event), arrivedMs: atMs });
    if (event.kind === 'decoded') this.observeBatch(event);
    if (event.kind === 'sampled') this.observeSamples(event);
    const report = 'request' in event && this.open.get(event.request);
    if (report) this.update(report, event, atMs);
  }

  /** The requests that one still under way has read. */
  requestsRead(): number[] {
    return [...this.open.values()].flatMap((report) => report.exposedRequests);
  }

  /** Judges the requests that never ended. */
  finish(): void {
    for (const report of this.open.values()) this.conclude(report);
  }

  private update(report: RequestReport, event: TraceEvent, atMs: number): void {
    switch (event.kind) {
      case 'allocated':
        if (roleOf(event.worker) === 'prefill') report.prefillPages += countPages(event.pages);
        else report.pagesReserved ||= countPages(event.pages);
        break;
      case 'admitted':
        if (event.maxTokens === undefined) break;
        report.outputPosition = event.tokens;
        report.roomTokens = event.maxTokens;
        break;
      case 'prefilled':
        report.prefillTokens += event.count;
        if (event.last) this.checkRead(report, event.worker, event.position + event.count);
        break;
      case 'landed':
        report.pagesTransferred += countPages(event.target);
        break;
      case 'started':
        report.firstTokenMs = atMs;
        break;
      case 'alarm':
        report.alarms.push(event.by);
        break;
      case 'stopped':
        report.replyTokens = event.replyTokens;
        report.stopped = true;
        break;
      case 'answered':
        Object.assign(report, { status: event.status, error: event.error, endedMs: atMs });
        this.conclude(report);
        break;
    }
  }

  private observeBatch({ worker, requests, positions, count }: EventOf<'decoded'>): void {
    requests.forEach((request, index) => {
      const report = this.open.get(request);
      if (!report) return;
      report.decodeSteps += count;
      if (this.rechecks.isDue(request)) this.checkRead(report, worker, (positions[index] as number) + count);
    });
  }

  private observeSamples({ worker, samples }: EventOf<'sampled'>): void {
    for (const { request, token, position } of samples) {
      const report = this.open.get(request);
      if (!report) continue;
      const source = sourceOf(this.ledger, worker, request, position);
      const foreign =
        token !== this.customers.startToken && source.origin !== null && this.areStrangers(request, source.origin);
      report.replyTokens = report.tokens.push({ token, position, source, foreign });
    }
  }

  private checkRead(report: RequestReport, worker: WorkerId, length: number): void {
    const { slots, origins } = badReads(this.ledger, worker, report.request, length);
    report.badSlots = Math.max(report.badSlots, slots);
    const strangers = [...origins].filter((origin) => this.areStrangers(report.request, origin));
    report.exposedRequests = [...new Set([...report.exposedRequests, ...strangers])].sort((a, b) => a - b);
  }

  private areStrangers(a: number, b: number): boolean {
    return a !== b && this.customers.tenantOf(a) !== this.customers.tenantOf(b);
  }

  private conclude(report: RequestReport): void {
    // Prefill's token reaches the client only if decode takes over.
    if (report.firstTokenMs === null) report.replyTokens = 0;
    report.verdict = verdictOf(report, () => {
      if (report.tokens.length === 0) return true;
      const healthy = this.customers.healthyReply(report.request, report.tokens.length);
      return report.tokens.every(({ token }, index) => token === healthy[index]);
    });
    this.open.delete(report.request);
    this.onReport(report);
  }
}
