// Which model a scenario runs on. Nothing here fetches until `load` is called.

import { InputError } from '../../base/errors';
import { copyTokenizer } from '../../models/copy/tokenizer';
import type { Transformer } from '../../models/transformer/model';
import { isTrained } from '../../protocol/models';
import type { RunProgress } from '../../run/progress';
import { checkPools, type Runnable } from '../../run/scenario';
import { checkScenario, planWith } from '../../scenario/plan';
import { MODEL_NOT_LOADED } from './recording';
import type { PickedFiles } from './trained/load';

/** One at a time, as each takes hundreds of megabytes. */
let loaded: { id: string | undefined; model: Transformer } | undefined;

export function planOnPage(value: unknown): Runnable {
  const scenario = checkScenario(value);
  if (!isTrained(scenario.model)) return planWith(scenario, copyTokenizer);
  if (loaded?.id !== scenario.model) throw new InputError([MODEL_NOT_LOADED]);
  checkPools(scenario, loaded.model);
  return { ...planWith(scenario, loaded.model.tokenizer), model: loaded.model };
}

export function isLoaded(id: string): boolean {
  return loaded?.id === id;
}

export async function load(
  value: unknown,
  picked: PickedFiles | null,
  signal: AbortSignal,
  report: (progress: RunProgress) => void,
): Promise<void> {
  const scenario = checkScenario(value);
  const model = await (await import('./trained/load')).loadModel(scenario, picked, signal, report);
  loaded?.model.destroy();
  loaded = { id: scenario.model, model };
}
