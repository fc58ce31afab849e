// Work that decode has given its GPU, and that has yet to run. Its addresses were fixed when it was queued.
// The GPU takes its work in order, so decode's later steps are safe. A transfer does not go through this queue, and can land first.

import { hasBug } from '../protocol/bugs';
import type { Span } from '../protocol/operations';
import type { PageRange } from '../protocol/pages';
import type { WorkerId } from '../protocol/workers';
import type { StepContext } from './context';
import { stampWritten } from './marks';
import type { Ending } from './policy';

/** The step that was queued before decode saw that its request had ended. */
export interface QueuedStep {
  readonly work: 'step';
  readonly request: number;
  readonly span: Span;
  /** The pages that wait for it, and how their request ended. */
  readonly fence?: { readonly pages: readonly PageRange[]; readonly event: Ending['event']; readonly peer: WorkerId };
}

export type QueuedWork =
  QueuedStep | { readonly work: 'zeroing'; readonly request: number; readonly pages: readonly PageRange[] };

export function queueWork(queue: QueuedWork[], queued: QueuedWork, context: StepContext): void {
  queue.push(queued);
  context.emit({ kind: 'queued', request: queued.request, work: queued.work });
}

/** These pages are free already. Unless they are zeroed at once, they may be another request's by then. */
export function zeroPages(
  queue: QueuedWork[] | undefined,
  request: number,
  pages: readonly PageRange[],
  context: StepContext,
): void {
  const zeroing = { work: 'zeroing', request, pages } as const;
  if (queue && hasBug(context.config, 'zeroing-not-awaited')) queueWork(queue, zeroing, context);
  else runWork(zeroing, context);
}

export function runWork(queued: QueuedWork, context: StepContext): void {
  const { request } = queued;
  if (queued.work === 'zeroing') {
    context.enqueue({ kind: 'clear', pages: queued.pages });
    context.emit({ kind: 'cleared', request, pages: queued.pages });
  } else {
    stampWritten([queued.span], context);
    context.enqueue({ kind: 'forward', spans: [queued.span], sample: false });
    const { table, position } = queued.span;
    context.emit({
      kind: 'overran',
      request,
      position,
      pages: table.pagesUnder(position, position + 1, context.config.pageTokens),
    });
  }
}
