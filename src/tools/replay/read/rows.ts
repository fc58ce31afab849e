// From the bytes of a file to its rows.
import { inputError } from '../../../base/errors';
import { decodeText, refuseArchive } from '../../../base/text';
import type { LayoutOf } from './columns';
import { readJsonRows } from './json-rows';
import type { RowListener } from './row';
import { findHeader, readTableRows } from './table-rows';

export interface Rows {
  /** A table's. JSON has none. */
  separator?: string;
  /** Calls back with each row, so that the cells of a large file are never all in memory. */
  read(listener: RowListener): void;
}

const BEGINNING_CHARACTERS = 10_000;

export function textOfTrace(bytes: Uint8Array, encoding: string | undefined): string {
  const decoded = decodeText(bytes, encoding);
  refuseArchive(decoded);
  // A paste may come with its Markdown fence.
  const text = decoded.replace(/\r\n?/g, '\n').replace(/^```\w*$/gm, '');
  if (!/\S/.test(text)) throw inputError('The file is empty.');
  return text;
}

export function rowsOf(text: string, layoutOf: LayoutOf): Rows {
  const beginning = text.slice(0, BEGINNING_CHARACTERS).replace(/^[ \t]*(#|\/\/).*/gm, '');
  if (/^[\s[]*\{/.test(beginning)) return { read: (listener) => readJsonRows(text, layoutOf, listener) };
  const header = findHeader(text, layoutOf);
  return { separator: header.separator, read: (listener) => readTableRows(text, header, layoutOf, listener) };
}
