// When page tags and canaries are written, carried and checked. The two kinds of tag differ only in when.
import type { Defences } from '../protocol/config';
import type { MarkKind, Span } from '../protocol/operations';
import type { PageTable } from '../protocol/page-table';
import type { Turn } from './turn';

/** Says who was given the pages at the end of a table. It cannot say who filled them. */
export function stampAllocated(request: number, table: PageTable, pages: number, turn: Turn): void {
  const { defences, pageTokens } = turn.config;
  if (defences.pageTags !== 'on-allocate') return;
  const span = { request, table, position: (table.length - pages) * pageTokens, count: pages * pageTokens };
  turn.queue({ kind: 'stamp', spans: [span], marks: 'pageTags' });
}

/**
 * A cached page comes with the tag of the request that first wrote it, which would fail every sound hit.
 * So decode puts its own tag on such pages, and tags can say nothing of how they got there.
 */
export function stampReused(request: number, table: PageTable, cachedTokens: number, turn: Turn): void {
  const count = Math.min(cachedTokens, table.length * turn.config.pageTokens);
  if (count > 0) turn.queue({ kind: 'stamp', spans: [{ request, table, position: 0, count }], marks: 'pageTags' });
}

export function stampWritten(spans: Span[], turn: Turn): void {
  for (const marks of writtenMarks(turn.config.defences)) turn.queue({ kind: 'stamp', spans, marks });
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
