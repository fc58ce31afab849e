import { count } from '../../../base/format';
import type { Asker, Conclusion } from '../asker';
import { REPLY_TOKENS } from '../asker';
import type { Answer } from '../client';
import { Ended } from '../http';
import { lengthsFor } from '../lengths';

const CALIBRATION_WORDS = 16;

/** Finds a route that serves short prompts, and measures the tokenizer. What the model says does not matter. */
export async function control(asker: Asker, budgetIsGiven: boolean): Promise<Conclusion> {
  const { client } = asker;
  // The prompt's length is not known yet, and a small context must still hold it.
  const sending = {
    maxTokens: Math.min(asker.replyTokens, REPLY_TOKENS.usual, Math.ceil(asker.known.contextTokens / 4)),
  };
  let bare = await asker.askWords('A', 0, sending);
  const first = bare && bare.status !== 200 ? ` /v1/completions gave a ${bare.status}.` : '';
  if (first) {
    client.api = 'chat/completions';
    bare = await asker.askWords('A', 0, sending);
  }
  const tokensOf = (answer: Answer | null): number => {
    if (answer?.status !== 200)
      throw new Ended(
        `A short request to /v1/${client.api} got ${answer ? `a ${answer.status}` : 'no answer'}.${first}`,
      );
    if (!answer.promptTokens) throw new Ended('Replies have no usage.prompt_tokens, so lengths cannot be aimed.');
    return answer.promptTokens;
  };
  const bareTokens = tokensOf(bare);
  const paddedTokens = tokensOf(await asker.askWords('B', CALIBRATION_WORDS, { maxTokens: 1 }));
  if (paddedTokens - bareTokens < CALIBRATION_WORDS / 2)
    throw new Ended('usage.prompt_tokens does not follow the prompt’s length.');
  asker.scale = { bareTokens, tokensPerWord: Math.max(1, Math.round((paddedTokens - bareTokens) / CALIBRATION_WORDS)) };
  asker.lengths = lengthsFor(asker.known, paddedTokens);
  if (bare?.reasons && !budgetIsGiven) asker.replyTokens = REPLY_TOKENS.reasoning;
  const reasoning = bare?.reasons
    ? ` The model reasons first, so replies may run to ${count(asker.replyTokens)} tokens.`
    : '';
  return ['pass', `Short prompts are served by /v1/${client.api}.${reasoning}`];
}
