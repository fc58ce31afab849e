import { legacyHookDecode } from '@exodus/bytes/encoding-browser.js';
import { analyse } from 'chardet';
import { inputError } from './errors';

/** chardet reads only 3 MB a second. */
const SAMPLE_BYTES = 2_048;
/** What chardet gives an encoding that it can neither confirm nor rule out. */
const NO_EVIDENCE = 10;

/**
 * The one place where a file's bytes become text. A byte order mark wins, then `encoding`, then chardet. chardet is
 * asked only about UTF-8, as it ranks the older encodings by prose, which tables and logs lack. No text holds a NUL.
 */
export function decodeText(bytes: Uint8Array, encoding?: string): string {
  const start = bytes.findIndex((byte) => byte > 0x7f);
  const matches = start < 0 ? undefined : analyse(bytes.subarray(start, start + SAMPLE_BYTES));
  const isUtf8 = matches?.some(({ name, confidence }) => name === 'UTF-8' && confidence > NO_EVIDENCE) ?? true;
  const label = encoding ?? (isUtf8 ? 'utf-8' : 'windows-1252');
  return legacyHookDecode(bytes as Uint8Array<ArrayBuffer>, label).replaceAll('\0', '');
}

/** Given the start of a file. */
export function refuseArchive(text: string): void {
  if (['\u001f', 'PK\u0003\u0004'].some((magic) => text.startsWith(magic)))
    throw inputError('The file is compressed, or a workbook. Unpack it, or save it as text.');
}

/** A list of names as it is typed: with commas or spaces between them, in either case. */
export function splitList(text: string): string[] {
  return text
    .toLowerCase()
    .split(/[\s,]+/)
    .filter(Boolean);
}
