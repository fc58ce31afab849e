import type { EngineConfig } from '../engine/config';
import { applyStep, completeOperation, createEngine, type Engine, type Step } from '../engine/engine';
import type { Attention, Pools } from '../kv/pools';
import type { PlannedRequest } from '../scenario/types';
import type { TraceEvent } from '../trace/events';
import type { Outcome, PageOperation, Span } from '../trace/operations';
import type { Side } from '../trace/pages';
import { required } from '../trace/required';
import { Reply } from './replies';

export type AttentionListener = (request: number, attention: Attention) => void;

/** An engine joined to its pools: applies a step, runs the page operations that it yields, and answers them. */
export class Simulation {
  readonly engine: Engine;
  private readonly replies = new Map<number, Reply>();

  constructor(
    config: EngineConfig,
    private readonly pools: Pools,
    private readonly requestAt: (request: number) => Pick<PlannedRequest, 'tokens' | 'stop'>,
    private readonly onAttention?: AttentionListener,
  ) {
    this.engine = createEngine(config);
  }

  async take(step: Step): Promise<TraceEvent[]> {
    const { events, operations } = applyStep(this.engine, step);
    // Completing one operation may queue more, which this loop then reaches.
    for (const operation of operations) {
      const effects = completeOperation(this.engine, operation, await this.execute(operation, events));
      events.push(...effects.events);
      operations.push(...effects.operations);
    }
    for (const event of events) {
      if (event.kind === 'closed' && !this.isOpen(event.request)) this.replies.delete(event.request);
    }
    return events;
  }

  private async execute(operation: PageOperation, events: TraceEvent[]): Promise<Outcome> {
    switch (operation.kind) {
      case 'copy':
        this.pools.copy(operation.source, operation.target);
        return { stopped: [] };
      case 'forward':
        this.pools.write(operation.side, operation.spans, (span) => this.tokensOf(operation.side, span));
        return { stopped: operation.sample ? await this.sample(operation.side, operation.spans, events) : [] };
    }
  }

  /** A placeholder is one position long, and every prompt's first token is the placeholder's: id 0. */
  private tokensOf(side: Side, { request, position, count }: Span): ArrayLike<number> {
    if (side === 'decode') return [this.replyOf(request).lastToken];
    return this.requestAt(request).tokens.subarray(position, position + count);
  }

  private async sample(side: Side, spans: Span[], events: TraceEvent[]): Promise<number[]> {
    const attentions = await this.pools.attend(side, spans, (span) => this.replyOf(span.request).cursor);
    if (attentions.length === 0) return [];
    const samples = attentions.map((attention, index) => {
      const { request } = required(spans[index], 'span');
      this.onAttention?.(request, attention);
      return { request, token: attention.token, position: attention.position };
    });
    events.push({ kind: 'sampled', side, samples });
    return samples.flatMap(({ request, token, position }) => {
      const replyTokens = this.replyOf(request).append(token, position);
      if (replyTokens === null) return [];
      events.push({ kind: 'stopped', request, replyTokens });
      return [request];
    });
  }

  private replyOf(request: number): Reply {
    const reply = this.replies.get(request) ?? new Reply(this.requestAt(request).stop);
    this.replies.set(request, reply);
    return reply;
  }

  private isOpen(request: number): boolean {
    const { prefill, decode } = this.engine;
    return [prefill.requests, decode.admitted].some((entries) => entries.some((entry) => entry.request === request));
  }
}
