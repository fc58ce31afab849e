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
