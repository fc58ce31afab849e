// The real model, for the few tests and the benchmark that need it. It is fetched once, into the usual cache.
import { join } from 'node:path';
import { getHFHubCachePath, getRepoFolderName } from '@huggingface/hub';
import { InputError } from '../../src/base/errors';
import { PINNED } from '../../src/models/hub/listing';
import { cachedFiles } from '../../src/node/models/cache';

/** The folder that holds its files, or why they cannot be had. */
export async function fetchWeights() {
  try {
    const files = await cachedFiles(PINNED.id, () => undefined);
    for (const name of PINNED.files.keys()) await files.open(name);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return { missing: `The real model could not be fetched. ${error.message}` };
  }
  const repo = getRepoFolderName({ type: 'model', name: PINNED.id });
  return { folder: join(getHFHubCachePath(), repo, 'snapshots', PINNED.revision), files: [...PINNED.files.keys()] };
}

/** Gives the folder. Call it inside a test, because `npm test` loads the slow tests' files and must fetch nothing. */
export async function weightsOrSkip({ skip, task }) {
  const { folder, missing } = await fetchWeights();
  if (missing) {
    console.warn(`NOT TESTED: ${task.name}. ${missing}`);
    skip();
  }
  return folder;
}
