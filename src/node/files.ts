import { createReadStream, openAsBlob } from 'node:fs';
import { stat } from 'node:fs/promises';
import { joined, unpacked } from '../base/chunks';
import { InputError, inputError } from '../base/errors';
import { BUILT_INS } from '../scenario/built-ins';
import { suggest } from '../scenario/fields';
import { checkFileSize, readJsonFile } from '../scenario/json';
import { LIMITS } from '../scenario/limits';
import { checkScenario } from '../scenario/plan';
import type { Scenario } from '../scenario/types';
import type { Scenario as Given } from './contract';

const REASONS: Record<string, string> = {
  ENOENT: 'there is no such file',
  EISDIR: 'it is a folder',
  EACCES: 'permission denied',
  ENOTDIR: 'part of the path is not a folder',
  ENOSPC: 'the disk is full',
  EFBIG: 'it is larger than the system allows',
  EROFS: 'the disk is read-only',
  ELOOP: 'its links form a loop',
  ENAMETOOLONG: 'it is too long to be a path',
  EEXIST: 'part of the path is not a folder',
};

export function reasonFor(error: unknown): string {
  const { code, message } = error as NodeJS.ErrnoException;
  return REASONS[code ?? ''] ?? message;
}

/** `-` is standard input. A gzipped file is unpacked. */
export function chunksOf(path: string, limitBytes: number): AsyncIterable<Uint8Array> {
  return unpacked(storedChunksOf(path, limitBytes), limitBytes);
}

/** As a stream, so that an endless input meets the limit too. */
async function* storedChunksOf(path: string, limitBytes: number): AsyncIterable<Uint8Array> {
  let bytes = 0;
  try {
    for await (const chunk of path === '-' ? process.stdin : createReadStream(path)) {
      bytes += chunk.length;
      checkFileSize(bytes, limitBytes);
      yield chunk;
    }
  } catch (error) {
    throw error instanceof InputError ? error : inputError(`Cannot read it: ${reasonFor(error)}.`);
  }
}

export function readInput(path: string, limitBytes: number = LIMITS.fileBytes): Promise<Uint8Array> {
  return joined(chunksOf(path, limitBytes));
}

/** Puts the file's name in front of each problem that `read` finds. A scenario in memory has none. */
export async function withFileName<T>(path: Given, read: () => Promise<T>): Promise<T> {
  try {
    return await read();
  } catch (error) {
    throw error instanceof InputError && typeof path === 'string' ? error.under(path) : error;
  }
}

/** A built-in's name wins over a file of that name; write `./leak` for the file. */
export async function loadScenario(nameOrFile: Given): Promise<Scenario> {
  if (typeof nameOrFile !== 'string') return checkScenario(nameOrFile);
  const builtIn = BUILT_INS.get(nameOrFile);
  if (builtIn) return checkScenario(builtIn);
  if (/^\w[\w-]*$/.test(nameOrFile) && !(await stat(nameOrFile).catch(() => null))) {
    throw inputError(
      `is neither a built-in scenario nor a file. ${suggest(nameOrFile, [...BUILT_INS.keys()])}`,
      nameOrFile,
    );
  }
  return withFileName(nameOrFile, async () => checkScenario(readJsonFile(await readInput(nameOrFile))));
}

/** Undefined where there is no file. */
export async function blobAt(path: string): Promise<Blob | undefined> {
  return (await stat(path).catch(() => undefined))?.isFile() ? openAsBlob(path) : undefined;
}
