import { remembered } from '../base/collections';
import { pick, type Random } from '../base/random';
import { type FramedPrompt, frameChat, packTokens, type Tokenizer } from '../models/tokenizer';
import type { PlannedRequest } from './types';

// Stored scenarios depend on this list and its order.
const FILLER =
  ' the party shall give notice under this clause and any other such right or duty within each period as agreed' +
  ' by both sides for all goods services fees records costs claims made before after delivery';
const fillerTokens = new WeakMap<Tokenizer, number[]>();

export type BuiltPrompt = Pick<PlannedRequest, 'tokens' | 'typed' | 'filler' | 'promptTokens'>;

/** A request's text as the model gets it: one user message if it has a chat template. */
export function framePrompt(tokenizer: Tokenizer, text: string): FramedPrompt {
  return frameChat(tokenizer, [{ role: 'user', content: text }]);
}

/** Brings a framed text up to `length` tokens, with filler at the start of the message. */
export function padMessage(tokenizer: Tokenizer, text: string, framed: FramedPrompt, length: number, random: Random) {
  // Alone, a message's first characters may share a token with the template's last. Filler parts them.
  const cut = length > framed.tokens.length ? tokenizer.chat?.cut(text) : undefined;
  const parted = cut && cut.tokens.length <= length ? cut : framed;
  return padPrompt(tokenizer, parted, parted.typed.position, length, random);
}

/** Puts as much filler at `position` as makes `length` tokens in all. */
export function padPrompt(
  tokenizer: Tokenizer,
  { tokens: given, typed }: FramedPrompt,
  position: number,
  length: number,
  random: Random,
): BuiltPrompt {
  const words = remembered(fillerTokens, tokenizer, () => tokenizer.encode(FILLER));
  const tokens = packTokens(tokenizer, given.slice(0, position), length);
  const filler = { position, count: length - given.length };
  for (let index = 0; index < filler.count; index++) tokens[position + index] = pick(random, words);
  tokens.set(given.slice(position), position + filler.count);
  return { tokens, typed: { ...typed, count: typed.count + filler.count }, filler, promptTokens: length };
}
