// The judge. It sees only the trace: it never asks the engine who owns what, and the engine never asks it.
import { START_TOKEN } from '../models/copy/constants';
import { type PoolSizes, poolPages } from '../protocol/config';
import type { EventOf, TraceEvent } from '../protocol/events';
import { countPages, fromRanges, type Side } from '../protocol/pages';
import { badReads, createLedger, type Ledger, record, sourceOf, tableOf } from './ledger';
import { blankReport, type RequestReport, verdictOf } from './report';

export interface Customers {
  tenantOf(request: number): string;
  /** The first `count` tokens of the dense reference's answer. */
  healthyReply(request: number, count: number): readonly number[];
}

/** Folds a stream of events, reports each request as it ends, and then forgets it. */
export class Audit {
  readonly ledger: Ledger;
  private readonly open = new Map<number, RequestReport>();
  /** Running requests whose pages nobody else has written since they were last checked. */
  private readonly checked = new Set<number>();
  /** For each decode page, how many page tables name it. */
  private readonly references: Uint16Array;

  constructor(
    sizes: PoolSizes,
    private readonly customers: Customers,
    private readonly onReport: (report: RequestReport) => void,
  ) {
    this.ledger = createLedger(sizes);
    this.references = new Uint16Array(poolPages(sizes, 'decode'));
  }

  observe(event: TraceEvent, atMs: number): void {
    if (event.kind === 'closed' && event.side === 'decode') {
      this.countReferences(tableOf(this.ledger, 'decode', event.request), -1);
      this.checked.delete(event.request);
    }
    record(this.ledger, event);
    switch (event.kind) {
      case 'arrived':
        this.open.set(event.request, { ...blankReport(event.request, event.promptTokens), arrivedMs: atMs });
        break;
      case 'allocated':
        if (event.side === 'decode') this.countReferences(fromRanges(event.pages), 1);
        break;
      case 'landed': {
        const [table, pages] = [tableOf(this.ledger, 'decode', event.request), fromRanges(event.target)];
        const start = table.indexOf(pages[0] as number);
        pages.forEach((page, index) => {
          this.noteWrite(page, table[start + index] === page);
        });
        break;
      }
      case 'cleared':
        if (event.side === 'decode') for (const page of fromRanges(event.pages)) this.noteWrite(page, false);
        break;
      case 'decoded':
        this.observeBatch(event);
        break;
      case 'sampled':
        this.observeSamples(event);
        break;
    }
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
        if (event.side === 'prefill') report.prefillPages += countPages(event.pages);
        else report.pagesReserved ||= countPages(event.pages);
        break;
      case 'admitted':
        if (event.side === 'decode') report.outputPosition = event.tokens;
        break;
      case 'prefilled':
        report.prefillTokens += event.count;
        if (event.last) this.checkRead(report, 'prefill', event.position + event.count);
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
        break;
      case 'answered':
        Object.assign(report, { status: event.status, error: event.error, endedMs: atMs });
        this.conclude(report);
        break;
    }
  }

  private observeBatch({ requests, positions, count }: EventOf<'decoded'>): void {
    const { pageTokens } = this.ledger;
    requests.forEach((request, index) => {
      const position = positions[index] as number;
      const table = tableOf(this.ledger, 'decode', request);
      for (let at = Math.floor(position / pageTokens); at * pageTokens < position + count; at++) {
        this.noteWrite(table[at] as number, true);
      }
    });
    requests.forEach((request, index) => {
      const report = this.open.get(request);
      if (!report) return;
      report.decodeSteps += count;
      if (this.checked.has(request)) return;
      this.checkRead(report, 'decode', (positions[index] as number) + count);
      this.checked.add(request);
    });
  }

  private observeSamples({ side, samples }: EventOf<'sampled'>): void {
    for (const { request, token, position } of samples) {
      const report = this.open.get(request);
      if (!report) continue;
      const source = sourceOf(this.ledger, side, request, position);
      const foreign = token !== START_TOKEN && source.origin !== null && this.areStrangers(request, source.origin);
      report.replyTokens = report.tokens.push({ token, position, source, foreign });
    }
  }

  /** A write to a page in some other request's table is rare, so it simply has everyone checked again. */
  private noteWrite(page: number, inWritersTable: boolean): void {
    if ((this.references[page] as number) > Number(inWritersTable)) this.checked.clear();
  }

  private countReferences(pages: readonly number[], change: number): void {
    for (const page of pages) this.references[page] = (this.references[page] as number) + change;
  }

  private checkRead(report: RequestReport, side: Side, length: number): void {
    const { slots, origins } = badReads(this.ledger, side, report.request, length);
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
      // With no tokens to compare, all that can be known is whether the whole prompt was read.
      if (report.tokens.length === 0) return report.prefillTokens === report.promptTokens;
      const healthy = this.customers.healthyReply(report.request, report.tokens.length);
      return report.tokens.every(({ token }, index) => token === healthy[index]);
    });
    this.open.delete(report.request);
    this.onReport(report);
  }
}
