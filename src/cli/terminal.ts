import stringWidth from 'string-width';
import wrapAnsi from 'wrap-ansi';
import { cutTo } from '../base/format';
import { printable } from '../base/printable';

const GAP = ' │ ';

/** Printable, and cut to a length. */
export function shorten(text: string, most: number): string {
  return printable(cutTo(text, most));
}

/** One word to a POSIX shell. */
export function shellQuoted(text: string): string {
  return /^[\w./-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}

/** JSON.stringify leaves the 8-bit controls and the reordering marks as they are. */
export function printableJson(value: unknown): string {
  return JSON.stringify(value, null, 2).split('\n').map(printable).join('\n');
}

export function terminalWidth(): number {
  return Math.min(process.stdout.columns || Number(process.env.COLUMNS) || 120, 200);
}

export function wrap(text: string, width: number): string[] {
  return wrapAnsi(text, width, { hard: true }).split('\n');
}

export function pad(text: string, width: number): string {
  return text + ' '.repeat(Math.max(0, width - stringWidth(text)));
}

export function columnWidth(totalWidth: number, columns: number): number {
  return Math.floor((totalWidth - GAP.length * (columns - 1)) / columns);
}

/** Sets cells of text beside each other, each wrapped to `width`. */
export function sideBySide(cells: string[][], width: number): string[] {
  const wrapped = cells.map((lines) => lines.flatMap((line) => wrap(line, width)));
  const height = Math.max(...wrapped.map((lines) => lines.length));
  return Array.from({ length: height }, (_, row) =>
    wrapped
      .map((lines) => pad(lines[row] ?? '', width))
      .join(GAP)
      .trimEnd(),
  );
}

/** Wraps text after a lead, and indents its later lines to match. */
export function hanging(lead: string, text: string, width: number): string {
  const indent = stringWidth(lead);
  return lead + wrap(text, Math.max(20, width - indent)).join(`\n${' '.repeat(indent)}`);
}

export function table(rows: string[][]): string[] {
  const widths: number[] = [];
  for (const row of rows)
    for (const [column, cell] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, stringWidth(cell));
  return rows.map((row) =>
    row
      .map((cell, column) => pad(cell, widths[column] ?? 0))
      .join('  ')
      .trimEnd(),
  );
}
