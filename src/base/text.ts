import { legacyHookDecode } from '@exodus/bytes/encoding-browser.js';
import { inputError } from './errors';

/** The web's own rule: a byte order mark wins, and a byte that does not fit becomes one U+FFFD. No text holds a NUL. */
export function decodeText(bytes: Uint8Array, encoding = 'utf-8'): string {
  return legacyHookDecode(bytes as Uint8Array<ArrayBuffer>, encoding).replaceAll('\0', '');
}

/** Given the start of a file. */
export function refuseArchive(text: string): void {
  if (['\u001f\ufffd', 'PK\u0003\u0004'].some((magic) => text.startsWith(magic)))
    throw inputError('The file is compressed, or a workbook. Unpack it, or save it as text.');
}
