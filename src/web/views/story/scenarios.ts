import { required } from '../../../base/required';
import { BUILT_INS } from '../../../scenario/built-ins';
import type { ScenarioFile } from '../../../scenario/types';

/** What fits in the reply to the long prompt, after the words that lead up to the secret. */
export const MAX_SECRET_TOKENS = 46;

const VICTIM = 'runbook';
const SECRET = /(?<=key: ).*/;

const leak = required(BUILT_INS.get('leak'), 'leak scenario');
export const SAMPLE_SECRET = required(leak.requests.find(({ id }) => id === VICTIM)?.prompt.match(SECRET), 'secret')[0];

/** A built-in's first two lanes. In `leak`, the reader's secret takes the place of the victim's. */
export function sceneScenario(name: string, secret: string | null): ScenarioFile {
  const scenario = required(BUILT_INS.get(name), name);
  const requests = scenario.requests.map((request) =>
    name === 'leak' && secret !== null && request.id === VICTIM
      ? { ...request, prompt: request.prompt.replace(SECRET, () => secret) }
      : request,
  );
  return { ...scenario, requests, lanes: scenario.lanes.slice(0, 2) };
}
