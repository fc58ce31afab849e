import { readFile } from 'node:fs/promises';
import { InputError, inputError } from '../base/errors';
import { decodeText } from '../base/text';
import { blobAt, readInput, reasonFor } from '../node/files';
import { checkFileSize } from '../scenario/json';
import { LIMITS } from '../scenario/limits';
import type { Choices } from '../tools/replay/read/choices';
import { previewOf } from '../tools/replay/read/preview';
import type { TraceFile } from '../tools/replay/read/traffic';

export function traceAt(path: string): TraceFile {
  return { name: path, bytes: () => bytesAt(path) };
}

/** A file of known size is read in one piece, as joining a stream's chunks takes twice the memory. */
async function bytesAt(path: string): Promise<Uint8Array> {
  const size = path === '-' ? undefined : (await blobAt(path).catch(() => undefined))?.size;
  if (!size) return readInput(path, LIMITS.logBytes);
  checkFileSize(size, LIMITS.logBytes);
  return readFile(path).catch((error) => {
    throw inputError(`Cannot read it: ${reasonFor(error)}.`);
  });
}

/** What cannot be read from its beginning alone may well be a trace: a JSON envelope, or an archive. */
export async function mayBeTrace(beginning: Uint8Array, choices: Choices): Promise<boolean> {
  if (/^\s*[[{]/.test(decodeText(beginning))) return true;
  try {
    const { columns } = await previewOf({ name: '', bytes: () => beginning }, choices);
    return columns.some(({ fields }) => fields.includes('prompt'));
  } catch (error) {
    if (error instanceof InputError) return true;
    throw error;
  }
}
