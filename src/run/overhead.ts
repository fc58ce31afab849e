import { markedRows, ROW_BYTES, rowsPerPage } from '../kv/marks';
import { SLOT_BYTES } from '../models/copy/constants';
import type { MarkKind, PageOperation, Span } from '../protocol/operations';

/** The bytes that an operation reads or writes only because a defence is on. */
export function overheadBytes(operation: PageOperation, pageTokens: number): number {
  const sum = (amounts: number[]): number => amounts.reduce((total, amount) => total + amount, 0);
  const markBytes = (marks: MarkKind, spans: Span[]): number =>
    ROW_BYTES * sum(spans.map((span) => markedRows(marks, span, pageTokens).count));
  switch (operation.kind) {
    case 'forward':
      return 0;
    case 'copy':
      return ROW_BYTES * operation.source.length * sum(operation.marks.map((marks) => rowsPerPage(marks, pageTokens)));
    case 'clear':
    case 'checksum':
      return operation.pages.length * pageTokens * SLOT_BYTES;
    case 'stamp':
      return markBytes(operation.marks, operation.spans);
    case 'verify':
      return sum(operation.marks.map((marks) => markBytes(marks, operation.spans)));
  }
}
