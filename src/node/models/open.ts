// From a scenario and the flags to a plan with its model.

import { createHash } from 'node:crypto';
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { inputError } from '../../base/errors';
import { copyModel } from '../../models/copy/model';
import { folderFor } from '../../models/hub/folder';
import type { Model } from '../../models/model';
import { openTransformer } from '../../models/transformer/model';
import { COPY_MODEL, isTrained, USUAL_MODEL } from '../../protocol/models';
import { openPolicy } from '../../run/policy/open';
import { checkPools, policyOf, type WithModel } from '../../run/scenario';
import { planWith } from '../../scenario/plan';
import type { RunOptions, Scenario } from '../contract';
import { blobAt, loadScenario, reasonFor, withFileName } from '../files';
import { type GivenPolicy, withPolicy } from '../policy';
import { announce, type ReportProgress } from '../progress';
import { cachedFiles } from './cache';
import { nodeThreads } from './threads';

const WRITTEN_FOR_COPY =
  'This scenario names no trained model, so its sizes, stop strings and expectations may not suit one: ' +
  'a chat template lengthens every prompt. `kvlab scenarios real-leak` prints one to start from.';

export async function loadPlan(
  nameOrFile: Scenario,
  options: RunOptions & GivenPolicy,
  progress: ReportProgress,
): Promise<WithModel> {
  const { scenario: written, givenPolicy } = withPolicy(await loadScenario(nameOrFile), options);
  // A mistake in a policy must cost no download.
  await openPolicy(givenPolicy);
  await withFileName(nameOrFile, async () => {
    for (const lane of written.lanes) await openPolicy(policyOf({ scenario: written }, lane));
  });
  const id =
    options.model ?? (options.weights !== undefined && !isTrained(written.model) ? USUAL_MODEL.id : written.model);
  const model = await openModel(id, options.weights, progress);
  const scenario = id === written.model ? written : { ...written, model: id };
  const plan = await withFileName(nameOrFile, async () => {
    // The symbolic back end keeps no keys or values, so its pools may be of any size.
    if (options.backend !== 'symbolic') checkPools(scenario, model);
    return planWith(scenario, model.tokenizer);
  });
  if (model.trained && !isTrained(written.model)) announce(WRITTEN_FOR_COPY);
  return { ...plan, model, givenPolicy };
}

async function openModel(id: string | undefined, folder: string | undefined, progress: ReportProgress): Promise<Model> {
  if (!isTrained(id)) {
    if (folder === undefined) return copyModel;
    throw inputError(`is for a trained model. Leave it out, or leave out --model ${COPY_MODEL}.`, '--weights');
  }
  const threads = nodeThreads();
  if (folder === undefined) return openTransformer(id, await cachedFiles(id, progress), threads);
  const files = folderFor(id, folder, await blobsIn(folder), createHash);
  return openTransformer(files.name, files, threads);
}

async function blobsIn(folder: string): Promise<Map<string, Blob>> {
  const blobs = new Map<string, Blob>();
  try {
    for (const name of (await readdir(folder)).filter((each) => /\.(?:json|jinja|safetensors)$/.test(each))) {
      const blob = await blobAt(join(folder, name));
      if (blob) blobs.set(name, blob);
    }
  } catch (error) {
    throw inputError(`Cannot read it as a folder: ${reasonFor(error)}.`, folder);
  }
  return blobs;
}
