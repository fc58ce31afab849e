// When page tags and canaries are written, carried and checked. The two kinds of tag differ only in when.
import type { Defences } from '../protocol/config';
import type { MarkKind, Span } from '../protocol/operations';
import type { PageTable, Side } from '../protocol/pages';
import type { Turn } from './turn';

/** Says who was given the page. It cannot say who filled it. */
export function stampAllocated(side: Side, request: number, table: PageTable, turn: Turn): void {
  if (side !== 'decode' || turn.config.defences.pageTags !== 'on-allocate') return;
  const span = { request, table, position: 0, count: table.length * turn.config.pageTokens };
  turn.queue({ kind: 'stamp', side, spans: [span], marks: 'pageTags' });
}

export function stampWritten(side: Side, spans: Span[], turn: Turn): void {
  for (const marks of writtenMarks(turn.config.defences)) turn.queue({ kind: 'stamp', side, spans, marks });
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
