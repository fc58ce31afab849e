// Cuts text into lines and JSON objects as it arrives, so that a log is never in memory whole.
import { inputError } from '../../../base/errors';
import { count } from '../../../base/format';
import { countLines, endOfObject } from '../../../base/json-objects';
import { LIMITS } from '../../../scenario/limits';
import { KNOWN_FIELD } from './documents';

export interface Piece {
  kind: 'line' | 'json';
  text: string;
  line: number;
  /** False for a last line that has no line end. */
  isEnded: boolean;
}

const JSON_START = /^[\s,]*(\[\s*)?\{\s*("|$)/;

export class Pieces {
  private rest = '';
  private line = 1;
  /** How much must have arrived before an open object is worth another look. */
  private awaited = 0;

  *cut(more: string, isLast: boolean): Iterable<Piece> {
    this.rest += more;
    if (!isLast && (!more.includes('\n') || this.rest.length < this.awaited)) return;
    const text = isLast ? this.rest : this.rest.slice(0, this.rest.lastIndexOf('\n') + 1);
    const endOf = (part: string, from: number): number => (text.indexOf(part, from) + 1 || text.length + 1) - 1;
    let start = 0;
    for (let end = -1, brokenUntil = 0; start < text.length; ) {
      if (end < start) end = endOf('\n', start);
      const raw = text.slice(start, end);
      const opening = start >= brokenUntil && JSON_START.test(raw) ? start + raw.indexOf('{') : undefined;
      const closing = opening === undefined ? undefined : endOfObject(text, opening);
      if (closing === null) {
        brokenUntil = endOf('\n{', end);
        if (!isLast && brokenUntil === text.length && text.length - start < LIMITS.fileBytes) break;
        if (KNOWN_FIELD.test(text.slice(start, brokenUntil)))
          throw inputError(`Line ${count(this.line)}: the JSON that starts here is cut off. Save or paste all of it.`);
      }
      if (closing) {
        yield { kind: 'json', text: text.slice(opening, closing), line: this.line, isEnded: true };
        // Another object may follow on the same line.
        this.line += countLines(text, start, closing);
        start = closing;
      } else {
        yield { kind: 'line', text: raw, line: this.line++, isEnded: end < text.length };
        start = end + 1;
      }
    }
    this.rest = this.rest.slice(start);
    this.awaited = 2 * this.rest.length;
  }
}
