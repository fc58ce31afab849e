// All that is fetched for a trained model comes in through here, and only when a user has asked.

import { megabytes } from '../../../base/format';
import { required } from '../../../base/required';
import { folderFor } from '../../../models/hub/folder';
import { openTransformer, type Transformer } from '../../../models/transformer/model';
import type { RunProgress } from '../../../run/progress';
import { checkPools, prepareModel } from '../../../run/scenario';
import { planWith } from '../../../scenario/plan';
import type { Scenario } from '../../../scenario/types';
import { browserThreads } from '../threads';
import { hashingUntil, storedFiles } from './stored-files';

export { runChat } from './run-chat';

/** A folder's files, each with its path from that folder's name on. */
export type PickedFiles = { path: string; file: File }[];

/** Progress is reported this many times in a download. */
const REPORTS = 200;

export async function loadModel(
  scenario: Scenario,
  picked: PickedFiles | null,
  signal: AbortSignal,
  report: (progress: RunProgress) => void,
): Promise<Transformer> {
  const id = required(scenario.model, 'model');
  const reading = (): void => report({ fraction: Number.NaN, label: 'Checking and reading the model' });
  let reported = -1;
  const onProgress = (name: string, bytes: number, size: number): void => {
    const due = Math.floor((REPORTS * bytes) / size);
    if (bytes === size) reading();
    else if (due !== reported)
      report({ fraction: bytes / size, label: `Fetching ${name}: ${megabytes(bytes)} of ${megabytes(size)}` });
    reported = due;
  };
  const onWait = (label: string): void => report({ fraction: Number.NaN, label });
  reading();
  const files = picked
    ? folderOf(id, picked, signal)
    : { name: id, ...(await storedFiles(id, { signal, onProgress, onWait })) };
  const model = await openTransformer(files.name, files, browserThreads());
  checkPools(scenario, model);
  await prepareModel({ ...planWith(scenario, model.tokenizer), model });
  signal.throwIfAborted();
  return model;
}

function folderOf(id: string, picked: PickedFiles, signal: AbortSignal) {
  const own = picked.filter(({ path }) => path.split('/').length <= 2);
  const place = picked[0]?.path.split('/')[0] ?? 'The folder';
  return folderFor(id, place, new Map(own.map(({ file }) => [file.name, file])), hashingUntil(signal));
}
