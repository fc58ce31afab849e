// The part of the worker that only the replay needs, fetched when it is first asked for.

import { InputError } from '../../base/errors';
import { checkFileSize } from '../../scenario/json';
import { LIMITS } from '../../scenario/limits';
import { type Conclusion, conclude } from '../../tools/replay/conclusion';
import { checkPools, type ReplayFleet } from '../../tools/replay/fleet';
import { type Choices, Question } from '../../tools/replay/read/choices';
import { type Preview, previewOf } from '../../tools/replay/read/preview';
import type { TraceFile } from '../../tools/replay/read/rows';
import { readTraffic } from '../../tools/replay/read/traffic';
import { checkPair, type Replay, replay } from '../../tools/replay/replay';
import { bytesOf } from './bytes';

export interface ReplayOrder {
  files: File[];
  choices: Choices;
  /** A fleet that `check` worked out, or sizes as they were typed. */
  on: { fleet: ReplayFleet } | { sizes: unknown };
}

export interface Replayed {
  replay: Replay;
  conclusion: Conclusion;
}

function traceFile(file: File): TraceFile {
  const bytes = async (): Promise<Uint8Array> => {
    checkFileSize(file.size, LIMITS.logBytes);
    return bytesOf(file);
  };
  return { name: file.name, bytes };
}

export function previewFile(file: File, choices: Choices): Promise<Preview> {
  return previewOf(traceFile(file), choices);
}

export async function replayFiles(
  { files, choices, on }: ReplayOrder,
  onProgress: (fraction: number) => Promise<void>,
): Promise<Replayed> {
  try {
    const traffic = await readTraffic(files.map(traceFile), choices);
    const replayed = await replay(traffic, 'fleet' in on ? checkPools(on.fleet) : checkPair(on.sizes), onProgress);
    return { replay: replayed, conclusion: conclude(replayed) };
  } catch (error) {
    // A question becomes a problem of each control that answers it.
    if (error instanceof Question)
      throw new InputError(error.topics.map((field) => ({ field, message: error.reason })));
    throw error;
  }
}
