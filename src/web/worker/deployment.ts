// The part of the worker that only the deployment view needs, fetched when it is first asked for.

import { unpacked } from '../../base/chunks';
import { checkFileSize } from '../../scenario/json';
import { LIMITS } from '../../scenario/limits';
import type { Reading } from '../../tools/check/facts';
import { readFile } from '../../tools/check/read/file';
import { bytesOf } from './bytes';

const BLOCK_BYTES = 2 ** 20;

export async function readLog(file: File): Promise<Reading> {
  checkFileSize(file.size, LIMITS.logBytes);
  return readFile(file.name, unpacked(blocksOf(file), LIMITS.logBytes));
}

async function* blocksOf(file: File): AsyncIterable<Uint8Array> {
  for (let start = 0; start < file.size; start += BLOCK_BYTES) yield bytesOf(file.slice(start, start + BLOCK_BYTES));
}
