// Page tags and canaries: marks beside the keys and values, which decode checks before it reads.
// This file says when each is written. The two kinds of tag differ only in that.

import type { Defences } from '../protocol/config';
import type { MarkKind, Span } from '../protocol/operations';
import type { PageTable } from '../protocol/page-table';
import type { StepContext } from './context';

/** Says who was given the pages at the end of a table. It cannot say who filled them. */
export function stampAllocated(request: number, table: PageTable, pages: number, context: StepContext): void {
  const { defences, pageTokens } = context.config;
  if (defences.pageTags !== 'on-allocate') return;
  const span = { request, table, position: (table.length - pages) * pageTokens, count: pages * pageTokens };
  context.enqueue({ kind: 'stamp', spans: [span], marks: 'pageTags' });
}

/**
 * A cached page comes with the tag of the request that first wrote it, which would fail every sound hit.
 * So decode puts its own tag on such pages, and tags can say nothing of how they got there.
 */
export function stampReused(request: number, table: PageTable, cachedTokens: number, context: StepContext): void {
  const count = Math.min(cachedTokens, table.length * context.config.pageTokens);
  if (count > 0) context.enqueue({ kind: 'stamp', spans: [{ request, table, position: 0, count }], marks: 'pageTags' });
}

export function stampWritten(spans: Span[], context: StepContext): void {
  for (const marks of writtenMarks(context.config.defences)) context.enqueue({ kind: 'stamp', spans, marks });
}

/** Marks that a write makes, and that travel with the page. */
export function writtenMarks({ pageTags, canary }: Defences): MarkKind[] {
  return marksWhere(pageTags === 'on-write', canary !== 'off');
}

export function checkedMarks({ pageTags, canary }: Defences): MarkKind[] {
  return marksWhere(pageTags !== 'off', canary !== 'off');
}

function marksWhere(pageTags: boolean, canary: boolean): MarkKind[] {
  return [...(pageTags ? ['pageTags' as const] : []), ...(canary ? ['canary' as const] : [])];
}
