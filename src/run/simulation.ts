import { required } from '../base/required';
import { applyStep, completeOperation, type Engine, type Step } from '../engine/engine';
import type { Attention, Pools } from '../kv/pools';
import type { TraceEvent } from '../protocol/events';
import type { MarkKind, Outcome, PageOperation, Span } from '../protocol/operations';
import type { Side } from '../protocol/pages';
import { overheadBytes } from './overhead';
import { type RequestAt, Sequences } from './sequences';

export interface SimulationHooks {
  onAttention?(request: number, attention: Attention): void;
  /** On a back end with no tokens to meet a stop string: whether the token after this span ends the reply. */
  endsReply?(span: Span): boolean;
}

/** An engine joined to its pools: applies a step, runs the page operations that it yields, and answers them. */
export class Simulation {
  private readonly sequences: Sequences;

  constructor(
    readonly engine: Engine,
    private readonly pools: Pools,
    requestAt: RequestAt,
    private readonly hooks: SimulationHooks = {},
  ) {
    this.sequences = new Sequences(requestAt, engine.config.pageTokens);
  }

  async take(step: Step): Promise<TraceEvent[]> {
    const { events, operations } = applyStep(this.engine, step);
    let bytes = 0;
    // Completing one operation may queue more, which this loop then reaches.
    for (const operation of operations) {
      const effects = completeOperation(this.engine, operation, await this.execute(operation, events));
      events.push(...effects.events);
      operations.push(...effects.operations);
      bytes += overheadBytes(operation, this.engine.config.pageTokens);
    }
    if (bytes > 0) events.push({ kind: 'spent', bytes });
    for (const event of events) {
      if (event.kind === 'closed' && !this.isOpen(event.request)) this.sequences.forget(event.request);
    }
    return events;
  }

  private async execute(operation: PageOperation, events: TraceEvent[]): Promise<Outcome> {
    const { pools, sequences } = this;
    switch (operation.kind) {
      case 'forward':
        pools.write(operation.side, operation.spans, (span) => sequences.tokensOf(operation.side, span));
        return operation.sample ? { stopped: await this.sample(operation.side, operation.spans, events) } : {};
      case 'copy':
        pools.copy(operation.source, operation.target, operation.marks);
        return {};
      case 'clear':
        pools.clear(operation.side, operation.pages);
        return {};
      case 'checksum':
        return { checksum: await pools.checksum(operation.side, operation.pages) };
      case 'stamp':
        pools.stamp(operation.side, operation.marks, operation.spans, (span) =>
          sequences.markRowsOf(operation.side, operation.marks, span),
        );
        return {};
      case 'verify':
        return { failed: await this.verify(operation.marks, operation.spans) };
    }
  }

  private async sample(side: Side, spans: Span[], events: TraceEvent[]): Promise<number[]> {
    const attentions = await this.pools.attend(side, spans, (span) => this.sequences.replyOf(span.request).cursor);
    if (attentions.length === 0)
      return spans.filter((span) => this.hooks.endsReply?.(span)).map((span) => span.request);
    const samples = attentions.map((attention, index) => {
      const { request } = required(spans[index], 'span');
      this.hooks.onAttention?.(request, attention);
      return { request, token: attention.token, position: attention.position };
    });
    events.push({ kind: 'sampled', side, samples });
    return samples.flatMap(({ request, token, position }) => {
      const replyTokens = this.sequences.replyOf(request).append(token, position);
      if (replyTokens === null) return [];
      events.push({ kind: 'stopped', request, replyTokens });
      return [request];
    });
  }

  private async verify(kinds: MarkKind[], spans: Span[]): Promise<Outcome['failed']> {
    const failed: { request: number; marks: MarkKind }[] = [];
    for (const marks of kinds) {
      const sound = await this.pools.verify(marks, spans, (span) => this.sequences.expectedMarkOf(marks, span));
      failed.push(...spans.filter((_, index) => !sound[index]).map(({ request }) => ({ request, marks })));
    }
    return failed;
  }

  private isOpen(request: number): boolean {
    const { prefill, decode } = this.engine;
    return [prefill.requests, decode.admitted].some((entries) => entries.some((entry) => entry.request === request));
  }
}
