// Turns a client's prompt into tokens a little at a time, so that a huge one holds up nobody else.
import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import { inputError, underField } from '../../base/errors';
import { count } from '../../base/format';
import type { FramedPrompt, Tokenizer } from '../../models/tokenizer';
import { barePrompt, frameChat, joinMessages, startedPrompt } from '../../models/tokenizer';
import type { PromptInput } from './requests';

const YIELD_EVERY_MS = 5;

/** Null for a text of more than `mostTokens`, the rest of which is not read. */
export async function tokensOf(
  input: PromptInput,
  tokenizer: Tokenizer,
  mostTokens: number,
): Promise<FramedPrompt | null> {
  if ('ids' in input) {
    const odd = input.ids.find((id) => id < 0 || id >= tokenizer.size);
    if (odd !== undefined)
      throw inputError(`has the id ${odd}, and this model’s run from 0 to ${count(tokenizer.size - 1)}.`, input.field);
    return { tokens: input.ids, typed: { position: 0, count: input.ids.length } };
  }
  const typed: number[] = [];
  let yieldedAtMs = performance.now();
  for (const step of tokenizer.encodeInSteps('text' in input ? input.text : joinMessages(input.messages))) {
    if (typed.push(...step) > mostTokens) return null;
    if (performance.now() - yieldedAtMs < YIELD_EVERY_MS) continue;
    await yieldToEventLoop();
    yieldedAtMs = performance.now();
  }
  // A trained model's steps served only to show that the text is short.
  if (!tokenizer.chat) return startedPrompt(tokenizer, typed);
  return underField(input.field, () =>
    'text' in input ? barePrompt(tokenizer, input.text) : frameChat(tokenizer, input.messages),
  );
}
