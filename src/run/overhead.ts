import { sum } from '../base/collections';
import { ROW_BYTES } from '../kv/layout';
import { marksUnder } from '../kv/marks';
import type { MarkKind, PageOperation } from '../protocol/operations';
import { spanEnd } from '../protocol/operations';
import { countPages } from '../protocol/pages';

/** The bytes that an operation reads or writes only because a defence is on. */
export function overheadBytes(operation: PageOperation, pageTokens: number, slotBytes: number): number {
  const markBytes = (marks: MarkKind, position: number, count: number): number =>
    ROW_BYTES * marksUnder(marks, position, count, pageTokens).count;
  switch (operation.kind) {
    case 'forward':
      return 0;
    case 'copy':
      return sum(operation.marks.map((marks) => markBytes(marks, 0, countPages(operation.source) * pageTokens)));
    case 'clear':
      return countPages(operation.pages) * pageTokens * slotBytes;
    case 'checksum':
      return operation.table.length * pageTokens * slotBytes;
    case 'stamp':
      return sum(operation.spans.map(({ position, count }) => markBytes(operation.marks, position, count)));
    case 'verify':
      return sum(operation.marks.flatMap((marks) => operation.spans.map((span) => markBytes(marks, 0, spanEnd(span)))));
  }
}
