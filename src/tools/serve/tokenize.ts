// Turns a client's prompt into tokens a little at a time, so that a huge one holds up nobody else.
import { setImmediate as breathe } from 'node:timers/promises';
import { inputError, underField } from '../../base/errors';
import { count } from '../../base/format';
import type { FramedPrompt, Tokenizer } from '../../models/tokenizer';
import { barePrompt, frameChat, joinMessages, startedPrompt } from '../../models/tokenizer';
import type { Given } from './requests';

const BREATH_MS = 5;

/** Null for a text of more than `mostTokens`, the rest of which is not read. */
export async function tokensOf(given: Given, tokenizer: Tokenizer, mostTokens: number): Promise<FramedPrompt | null> {
  if ('ids' in given) {
    const odd = given.ids.find((id) => id < 0 || id >= tokenizer.size);
    if (odd !== undefined)
      throw inputError(`has the id ${odd}, and this model’s run from 0 to ${count(tokenizer.size - 1)}.`, given.field);
    return { tokens: given.ids, typed: { position: 0, count: given.ids.length } };
  }
  const typed: number[] = [];
  let breathedMs = performance.now();
  for (const step of tokenizer.encodeInSteps('text' in given ? given.text : joinMessages(given.messages))) {
    if (typed.push(...step) > mostTokens) return null;
    if (performance.now() - breathedMs < BREATH_MS) continue;
    await breathe();
    breathedMs = performance.now();
  }
  // A trained model's steps served only to show that the text is short.
  if (!tokenizer.chat) return startedPrompt(tokenizer, typed);
  return underField(given.field, () =>
    'text' in given ? barePrompt(tokenizer, given.text) : frameChat(tokenizer, given.messages),
  );
}
