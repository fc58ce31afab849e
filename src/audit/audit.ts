// The judge. It sees only the trace: it never asks the engine who owns what, and the engine never asks it.

import { remembered } from '../base/collections';
import type { EventOf, Sample, TraceEvent } from '../protocol/events';
import { legOf, type Pools, roleOf } from '../protocol/fleet';
import type { Envelope } from '../protocol/messages';
import { countPages } from '../protocol/pages';
import { PLACEHOLDER_TOKEN } from '../protocol/prompts';
import type { WorkerId } from '../protocol/workers';
import { createLedger, type Ledger, poolOf } from './ledger';
import { type Prompts, Reading } from './quotes';
import { badReads, copiedFrom, isFirstSlot, slotsRead, sourceOf, wordsReused } from './reads';
import { Rechecks } from './rechecks';
import { record } from './record';
import { blankReport, type OutputToken, type RequestReport, verdictOf } from './report';

export interface Customers extends Prompts {
  tenantOf(request: number): string;
  adapterOf?: Ledger['adapterOf'];
  /** Whether the dense reference's answer begins this way. */
  isHealthyReply(request: number, reply: readonly number[]): boolean;
  /** A trained model answers them, so a leak is a quote and not a copied slot. */
  trained: boolean;
}

/** Shown for each token of a trained model. */
const MOST_SOURCES = 6;

/** Folds a stream of events, reports each request as it ends, and then forgets it. */
export class Audit {
  readonly ledger: Ledger;
  private readonly open = new Map<number, RequestReport>();
  private readonly rechecks: Rechecks;
  private readonly readings = new Map<number, Reading>();

  constructor(
    private readonly config: Pools,
    private readonly customers: Customers,
    private readonly onReport: (report: RequestReport) => void,
  ) {
    this.ledger = createLedger(config, customers.promptOf, customers.adapterOf);
    this.rechecks = new Rechecks(config, this.ledger);
  }

  observe(event: TraceEvent, atMs: number): void {
    this.rechecks.observe(event);
    record(this.ledger, event);
    if (event.kind === 'arrived')
      this.open.set(event.request, { ...blankReport(event), pair: event.pair, arrivedMs: atMs });
    if (event.kind === 'decoded') this.observeBatch(event);
    if (event.kind === 'sampled') this.observeSamples(event);
    if (event.kind === 'delivered') this.observeDelivery(event);
    if (event.kind === 'dropped') this.observeLoss(event);
    const report = 'request' in event && this.open.get(event.request);
    if (report) this.update(report, event, atMs);
  }

  /** The requests that one still under way has read. */
  requestsRead(): number[] {
    return [...this.open.values()].flatMap((report) => [...report.exposedRequests, ...report.revealedRequests]);
  }

  /** Judges the requests that never ended. */
  finish(): void {
    for (const report of this.open.values()) this.conclude(report);
  }

  private update(report: RequestReport, event: TraceEvent, atMs: number): void {
    switch (event.kind) {
      case 'allocated':
        if (roleOf(this.config, event.worker) === 'prefill') report.prefillPages += countPages(event.pages);
        else report.pagesReserved ||= countPages(event.pages);
        break;
      case 'reused':
      case 'loaded':
        report.cachedTokens += countPages(event.pages) * this.ledger.pageTokens;
        if (event.kind === 'loaded') report.hostCachedTokens = countPages(event.pages) * this.ledger.pageTokens;
        this.checkHit(report, event.worker);
        break;
      case 'admitted':
        if (event.maxTokens === undefined) break;
        report.outputPosition = event.tokens;
        report.roomTokens = event.maxTokens;
        break;
      case 'prefilled':
        report.prefillTokens += event.count;
        // A load can land between two chunks, and hide from the last what the first has read.
        if (event.last || report.hostCachedTokens > 0)
          this.checkRead(report, event.worker, event.position + event.count);
        break;
      case 'landed':
        if (legOf(event) === 'handoff') report.pagesTransferred += countPages(event.target);
        // It was counted as a hit before it had landed.
        if (legOf(event) === 'load' && report.hostCachedTokens > 0) this.checkHit(report, event.worker);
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

  private observeDelivery({ from, message }: Envelope): void {
    const report = message.kind === 'error' && this.open.get(message.request);
    if (report && from !== 'router') report.errorFrom = roleOf(this.config, from);
  }

  private observeLoss({ from, to, message }: Envelope): void {
    const report = this.open.get(message.request);
    if (report) report.lostMessage ??= { from, to, message };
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
    for (const sample of samples) {
      const report = this.open.get(sample.request);
      if (report) report.replyTokens = report.tokens.push(this.trace(worker, sample, report));
    }
  }

  private trace(worker: WorkerId, { request, token, position, drewOn }: Sample, report: RequestReport): OutputToken {
    const source = sourceOf(this.ledger, worker, request, position);
    if (!drewOn) {
      // The copy model's start token has the placeholder's id.
      const copied = copiedFrom(this.ledger, source, request);
      const foreign = token !== PLACEHOLDER_TOKEN && copied !== null && this.areStrangers(request, copied);
      return { token, position, source, foreign };
    }
    // Every token leans on the reply's last few words, which would hide where its own came from.
    const sources = drewOn
      .filter((influence) => influence.position < report.outputPosition)
      .map((influence) => ({ ...influence, source: sourceOf(this.ledger, worker, request, influence.position) }))
      .filter(({ source }) => !isFirstSlot(this.ledger, source))
      .slice(0, MOST_SOURCES);
    const strongest = sources[0] ?? { position, source };
    return { token, position: strongest.position, source: strongest.source, foreign: false, drewOn: sources };
  }

  private checkHit(report: RequestReport, worker: WorkerId): void {
    const { request, cachedTokens } = report;
    if (!poolOf(this.ledger, worker).tables.has(request)) return;
    const writers = wordsReused(this.ledger, worker, request, this.customers.typedIn, cachedTokens);
    report.revealedRequests = this.withStrangers(request, report.revealedRequests, writers);
  }

  private withStrangers(request: number, known: readonly number[], others: Iterable<number>): number[] {
    const strangers = [...others].filter((other) => this.areStrangers(request, other));
    return [...new Set([...known, ...strangers])].sort((a, b) => a - b);
  }

  private checkRead(report: RequestReport, worker: WorkerId, length: number): void {
    const { slots, origins, mixUp } = badReads(this.ledger, worker, report.request, length);
    report.badSlots = Math.max(report.badSlots, slots);
    if (mixUp) report.mixUp ??= mixUp;
    report.exposedRequests = this.withStrangers(report.request, report.exposedRequests, origins);
    if (this.customers.trained && origins.size > 0) this.noteBlend(report, worker, length, origins);
  }

  /** All that a trained model writes from now on depends on these requests, and may pass their words on. */
  private noteBlend({ request, tokens }: RequestReport, worker: WorkerId, length: number, origins: Set<number>): void {
    remembered(this.readings, request, () => new Reading()).add(
      slotsRead(this.ledger, worker, request, length),
      tokens.length,
    );
    const reply = this.ledger.replies.get(request);
    if (!reply) return;
    reply.blended ??= new Map();
    for (const origin of origins) if (!reply.blended.has(origin)) reply.blended.set(origin, length - 1);
  }

  private areStrangers(a: number, b: number): boolean {
    return a !== b && this.customers.tenantOf(a) !== this.customers.tenantOf(b);
  }

  private conclude(report: RequestReport): void {
    // Prefill's token reaches the client only if decode takes over, and has room for it.
    if (report.firstTokenMs === null || report.roomTokens === 0) report.replyTokens = 0;
    const { request, exposedRequests } = report;
    const tokens = report.tokens.map(({ token }) => token);
    const shown = tokens.slice(0, report.replyTokens);
    report.quotes = this.readings.get(request)?.quotesIn(shown, request, exposedRequests, this.customers) ?? [];
    for (const { from, count } of report.quotes) {
      for (const token of report.tokens.slice(from, from + count)) token.foreign = true;
    }
    report.verdict = verdictOf(report, () => tokens.length === 0 || this.customers.isHealthyReply(request, tokens));
    this.open.delete(request);
    this.readings.delete(request);
    this.onReport(report);
  }
}
