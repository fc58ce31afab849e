// Where each reply ends. The search computes no tokens, so it asks the copy model's reference.
// That is exact until a request reads a slot that was not written for it, and such a read is a violation already.

import { remembered } from '../../base/collections';
import { required } from '../../base/required';
import { denseReply } from '../../models/copy/reference';
import { type Span, spanEnd } from '../../protocol/operations';
import { PLACEHOLDER_TOKEN } from '../../protocol/prompts';
import type { LaneJob } from '../../run/lane';
import { Reply } from '../../run/reply';

export class Replies {
  private readonly lengths = new Map<number, number>();

  constructor(
    private readonly job: LaneJob,
    /** Replies that are longer are cut here. */
    private readonly cutTokens: number,
  ) {}

  /** Prefill's token follows from the prompt as prefill saw it, which may be a placeholder or a part. */
  endsAtFirstToken(span: Span): boolean {
    const { tokens } = required(this.job.requests[span.request], 'request');
    const seen = span.placeholder ? [PLACEHOLDER_TOKEN] : tokens.subarray(0, spanEnd(span));
    return this.stopsAt(span.request, seen, 1) === 1;
  }

  endsAt(request: number, outputTokens: number): boolean {
    return outputTokens >= Math.min(this.cutTokens, this.lengthOf(request));
  }

  /** Of the replies as they are searched. */
  longest(): number {
    return Math.min(this.cutTokens, Math.max(...this.job.requests.map((_, request) => this.lengthOf(request))));
  }

  cutsAny(): boolean {
    return this.job.requests.some((_, request) => this.lengthOf(request) > this.cutTokens);
  }

  /** Exact up to one token past the cut. */
  private lengthOf(request: number): number {
    return remembered(this.lengths, request, () => {
      const { tokens, maxTokens } = required(this.job.requests[request], 'request');
      const most = Math.min(maxTokens, this.cutTokens + 1);
      return this.stopsAt(request, tokens, most) ?? most;
    });
  }

  /** The count of tokens that completes a stop string, if that is no more than `most`. Unknown for a trained model. */
  private stopsAt(request: number, prompt: ArrayLike<number>, most: number): number | undefined {
    const { requests, model } = this.job;
    const { stop } = required(requests[request], 'request');
    if (model.trained || stop.length === 0) return undefined;
    // A stop string usually comes long before `maxTokens`.
    for (let count = Math.min(most, 32); ; count = Math.min(most, 2 * count)) {
      const reply = new Reply(stop);
      const index = denseReply(prompt, count).findIndex(
        (token) => reply.append(model.tokenizer.bytesOf(token)) !== null,
      );
      if (index >= 0) return index + 1;
      if (count === most) return undefined;
    }
  }
}
