import { required } from '../../../base/required';
import { BUILT_INS } from '../../../scenario/built-ins';
import type { ScenarioFile } from '../../../scenario/types';

/** What fits in the reply to the long prompt, after the words that lead up to the secret. */
export const MAX_SECRET_TOKENS = 46;

const VICTIM = 'runbook';
const LONG = 'long';
const SECRET = /(?<=key: ).*/;

const leak = required(BUILT_INS.get('leak'), 'leak scenario');
export const SAMPLE_SECRET = required(leak.requests.find(({ id }) => id === VICTIM)?.prompt.match(SECRET), 'secret')[0];

/** A built-in's first two lanes. In `leak`, the reader may replace the victim's secret and the long prompt's length. */
export function sceneScenario(name: string, secret: string | null, length: number | null = null): ScenarioFile {
  const scenario = required(BUILT_INS.get(name), name);
  const requests = scenario.requests.map((request) => {
    if (name !== 'leak') return request;
    if (request.id === LONG && length !== null) return { ...request, padToTokens: length };
    if (request.id !== VICTIM || secret === null) return request;
    return { ...request, prompt: request.prompt.replace(SECRET, () => secret) };
  });
  return { ...scenario, requests, lanes: scenario.lanes.slice(0, 2) };
}
