// The part of the worker that only the deployment view needs, fetched when it is first asked for.

import { inputError } from '../../base/errors';
import { checkFileSize } from '../../scenario/json';
import { LIMITS } from '../../scenario/limits';
import type { Reading } from '../../tools/check/facts';
import { readFile } from '../../tools/check/read/file';
import { checkSizes, type Replay, replay } from '../../tools/replay/replay';
import { readTraffic, type TrafficOptions } from '../../tools/replay/traffic';

const BLOCK_BYTES = 2 ** 20;

async function bytesOf(file: File): Promise<Uint8Array> {
  checkFileSize(file.size, LIMITS.logBytes);
  const bytes = await file.arrayBuffer().catch(() => {
    throw inputError('It cannot be read. If it is a folder, or has changed, choose the file again.');
  });
  return new Uint8Array(bytes);
}

export async function readLog(file: File): Promise<Reading> {
  checkFileSize(file.size, LIMITS.logBytes);
  return readFile(file.name, blocksOf(file));
}

async function* blocksOf(file: File): AsyncIterable<Uint8Array> {
  for (let start = 0; start < file.size; start += BLOCK_BYTES) {
    const block = await file
      .slice(start, start + BLOCK_BYTES)
      .arrayBuffer()
      .catch(() => {
        throw inputError('It cannot be read. If it is a folder, or has changed, choose the file again.');
      });
    yield new Uint8Array(block);
  }
}

export async function replayFile(
  file: File,
  sizes: unknown,
  options: TrafficOptions,
  onProgress: (fraction: number) => Promise<void>,
): Promise<Replay> {
  const traffic = readTraffic(await bytesOf(file), options);
  return replay(traffic, checkSizes(sizes), onProgress);
}
