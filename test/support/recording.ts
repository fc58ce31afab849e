import { cpuBackend } from '../../src/kv/host/store';
import { openTransformer } from '../../src/models/transformer/model';
import { cachedFiles } from '../../src/node/models/cache';
import { nodeThreads } from '../../src/node/models/threads';
import { BUILT_INS } from '../../src/scenario/built-ins';
import { checkScenario, planWith } from '../../src/scenario/plan';
import { toStored } from '../../src/web/views/model/stored-recording';
import { runChat } from '../../src/web/worker/trained/run-chat';

export const RECORDING = 'src/web/views/model/recording.json';

export const openRealModel = async (id) => openTransformer(id, await cachedFiles(id, () => undefined), nodeThreads());

/** The run that the chapter opens on, as JSON. */
export async function recordChapter(model) {
  const scenario = checkScenario(BUILT_INS.get('real-leak'));
  const running = model ?? (await openRealModel(scenario.model));
  const recording = await runChat(
    { ...planWith(scenario, running.tokenizer), model: running },
    async () => cpuBackend,
    () => undefined,
  );
  return toStored(recording);
}
