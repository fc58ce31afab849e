import { CanaryChain, MARK_WORDS, markedRows, tagOf } from '../kv/marks';
import type { MarkKind, Span } from '../protocol/operations';
import type { Side } from '../protocol/pages';
import type { PlannedRequest } from '../scenario/types';
import { Reply } from './replies';

export type RequestAt = (request: number) => Pick<PlannedRequest, 'tokens' | 'stop'>;

interface Sequence extends Record<Side, CanaryChain> {
  reply: Reply;
}

/** The tokens of the requests under way, which the engine never sees. */
export class Sequences {
  private readonly open = new Map<number, Sequence>();

  constructor(
    private readonly requestAt: RequestAt,
    private readonly pageTokens: number,
  ) {}

  replyOf(request: number): Reply {
    return this.sequenceOf(request).reply;
  }

  /** A placeholder is one position long, and every prompt's first token is the placeholder's: id 0. */
  tokensOf(side: Side, { request, position, count }: Span): ArrayLike<number> {
    if (side === 'decode') return [this.replyOf(request).lastToken];
    return this.requestAt(request).tokens.subarray(position, position + count);
  }

  markRowsOf(side: Side, marks: MarkKind, span: Span): Uint32Array {
    if (marks === 'canary') return this.chainOf(side, span.request, span.position).extend(this.tokensOf(side, span));
    return new Uint32Array(markedRows(marks, span, this.pageTokens).count * MARK_WORDS).fill(tagOf(span.request));
  }

  expectedMarkOf(marks: MarkKind, { request, count }: Span): number {
    return marks === 'canary' ? this.chainOf('decode', request, count).hash : tagOf(request);
  }

  forget(request: number): void {
    this.open.delete(request);
  }

  /** Decode starts its chain from its own copy of the prompt, not from anything that prefill sent. */
  private chainOf(side: Side, request: number, length: number): CanaryChain {
    const chain = this.sequenceOf(request)[side];
    if (chain.length < length) chain.extend(this.requestAt(request).tokens.subarray(chain.length, length));
    return chain;
  }

  private sequenceOf(request: number): Sequence {
    const sequence = this.open.get(request) ?? {
      reply: new Reply(this.requestAt(request).stop),
      prefill: new CanaryChain(),
      decode: new CanaryChain(),
    };
    this.open.set(request, sequence);
    return sequence;
  }
}
