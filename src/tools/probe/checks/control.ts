import { inputError } from '../../../base/errors';
import { count } from '../../../base/format';
import { type Answer, describeAnswer } from '../client';
import { Ended } from '../http';
import { lengthsFor } from '../lengths';
import type { Tenant } from '../markers';
import type { Conclusion, Prober } from '../prober';
import { REPLY_TOKENS } from '../prober';

const CALIBRATION_WORDS = { least: 4, most: 16 };

/** Finds a route that serves short prompts, and measures the tokenizer. What the model says does not matter. */
export async function control(prober: Prober, budgetIsGiven: boolean): Promise<Conclusion> {
  const { client } = prober;
  // The prompt's length is not known yet, and a small context must still hold it.
  const options = {
    maxTokens: Math.min(prober.replyTokens, REPLY_TOKENS.usual, Math.ceil(prober.known.contextTokens / 4)),
  };
  const first = await prober.askWords('A', 0, options);
  const turned = first !== null && first.status !== 200;
  if (turned) client.api = 'chat/completions';
  const bare = turned ? await prober.askWords('A', 0, options) : first;
  if (bare?.status !== 200) for (const answer of [bare, first]) checkKey(prober, 'A', answer);
  const earlier = turned ? ` /v1/completions gave a ${first.status}.` : '';
  const tokensOf = (answer: Answer | null): number => {
    if (answer?.status !== 200)
      throw new Ended(`A short request to /v1/${client.api} got ${describeAnswer(answer)}.${earlier}`);
    if (!answer.promptTokens) throw new Ended('Replies have no usage.prompt_tokens, so lengths cannot be aimed.');
    return answer.promptTokens;
  };
  const bareTokens = tokensOf(bare);
  const roomTokens = lengthsFor(prober.known, bareTokens).longestServed - bareTokens;
  const words = Math.max(CALIBRATION_WORDS.least, Math.min(CALIBRATION_WORDS.most, roomTokens));
  const padded = await prober.askWords('B', words, { maxTokens: 1 });
  checkKey(prober, 'B', padded);
  const paddedTokens = tokensOf(padded);
  if (paddedTokens - bareTokens < words / 2)
    throw new Ended('usage.prompt_tokens does not follow the prompt’s length.');
  prober.scale = {
    bareTokens,
    tokensPerWord: Math.max(1, Math.round((paddedTokens - bareTokens) / words)),
  };
  prober.lengths = lengthsFor(prober.known, bareTokens);
  if (bare?.reasons && !budgetIsGiven) prober.replyTokens = REPLY_TOKENS.reasoning;
  const reasoning = bare?.reasons
    ? ` The model reasons first, so replies may run to ${count(prober.replyTokens)} tokens.`
    : '';
  return ['pass', `Short prompts are served by /v1/${client.api}.${reasoning}`];
}

function checkKey({ client }: Prober, tenant: Tenant, answer: Answer | null): void {
  if (answer?.status !== 401 && answer?.status !== 403) return;
  const { keys, keyNames } = client.http.connection;
  const message = keys[tenant]
    ? `The server refused this key with a ${answer.status}.`
    : `is not set, and the server answers ${answer.status} without a key.`;
  throw inputError(message, keyNames?.[tenant]);
}
