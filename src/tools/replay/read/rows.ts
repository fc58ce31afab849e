// From the bytes of a file to its rows.
import { joined, unpacked } from '../../../base/chunks';
import { inputError } from '../../../base/errors';
import { decodeText, refuseArchive } from '../../../base/text';
import { LIMITS } from '../../../scenario/limits';
import type { LayoutOf } from './columns';
import { readJsonRows } from './json-rows';
import type { RowListener } from './row';
import { findHeader, readTableRows } from './table-rows';

/** Read only when its turn comes, so that one file at a time is in memory. */
export interface TraceFile {
  name: string;
  bytes(): Uint8Array | Promise<Uint8Array>;
}

const BEGINNING_CHARACTERS = 10_000;

/** On its own, so that the bytes are let go before the text is read. */
export async function textOfTrace(file: TraceFile, encoding: string | undefined): Promise<string> {
  const decoded = decodeText(await joined(unpacked([await file.bytes()], LIMITS.logBytes)), encoding);
  refuseArchive(decoded);
  // A paste may come with its Markdown fence.
  const text = decoded.replace(/\r\n?/g, '\n').replace(/^```\w*$/gm, '');
  if (!/\S/.test(text)) throw inputError('The file is empty.');
  return text;
}

/** Calls back with each row, so that the cells of a large file are never all in memory. Returns a table's separator. */
export function readRows(text: string, layoutOf: LayoutOf, listener: RowListener): string | undefined {
  const beginning = text.slice(0, BEGINNING_CHARACTERS).replace(/^[ \t]*(#|\/\/).*/gm, '');
  const header = /^[\s[]*\{/.test(beginning) ? undefined : findHeader(text, layoutOf);
  if (header) readTableRows(text, header, layoutOf, listener);
  else readJsonRows(text, layoutOf, listener);
  return header?.separator;
}
