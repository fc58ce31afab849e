import { inputError } from '../base/errors';
import { count } from '../base/format';
import { pick, randomCode, seededRandom } from '../base/random';
import { tokenize } from '../models/copy/tokenizer';
import { buildPrompt, shortestPrompt } from './prompt';
import type { PlannedRequest, Traffic } from './types';

const SECRETS = [
  { label: 'API key', prefix: 'sk-demo-' },
  { label: 'Vault password', prefix: 'demo-' },
  { label: 'Recovery code', prefix: 'DEMO-' },
  { label: 'Signing token', prefix: 'tok_demo_' },
];

/** Room to quote any of the secrets above. */
const REPLY_TOKENS = 24;

/** Keeps the traffic's random streams apart from those of the listed requests. */
const FIRST_STREAM = 1 << 20;

/** Each prompt opens with an invented secret, as a leak quotes a prompt's opening, and ends by asking for it. */
export function generateTraffic(traffic: Traffic, seed: number): PlannedRequest[] {
  return Array.from({ length: traffic.count }, (_, index) => {
    const random = seededRandom(seed, FIRST_STREAM + index);
    const tenant = pick(random, traffic.tenants);
    const { label, prefix } = pick(random, SECRETS);
    const head = tokenize(`Account ${1000 + random(9000)}, ${tenant}. ${label}: ${prefix}${randomCode(random, 8)}\n`);
    const tail = tokenize(`. ${label}:`);
    const needed = shortestPrompt(head, tail);
    if (traffic.minTokens < needed) {
      throw inputError(`is too short for a secret and its cue. Use ${count(needed + 8)} or more.`, 'traffic.minTokens');
    }
    const length = traffic.minTokens + random(traffic.maxTokens - traffic.minTokens + 1);
    return {
      id: `traffic-${index + 1}`,
      tenant,
      at: traffic.everyMs === undefined ? undefined : index * traffic.everyMs,
      maxTokens: REPLY_TOKENS,
      stop: ['\n'],
      faults: [],
      ...buildPrompt(head, tail, length, random),
    };
  });
}
