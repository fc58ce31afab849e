import { printable } from './printable';

/** Users' text in a cell. A spreadsheet runs one that starts like a formula, unless an apostrophe comes first. */
export function textCell(text: string): string {
  const visible = printable(text.replace(/\p{Cc}/gu, ' '));
  return /^\s*[=+\-@＝＋－＠]/.test(visible) ? `'${visible}` : visible;
}
