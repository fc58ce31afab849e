import { pick, type Random } from '../base/random';
import { copyTokenizer, tokenize } from '../models/copy/tokenizer';

// Each is one token. Stored scenarios depend on this list and its order.
const FILLER = tokenize(
  ' the party shall give notice under this clause and any other such right or duty within each period as agreed' +
    ' by both sides for all goods services fees records costs claims made before after delivery',
);

/** The start token, `head`, filler, then `tail`: `length` tokens in all. */
export function buildPrompt(head: number[], tail: number[], length: number, random: Random) {
  const tokens = new Uint16Array(length).fill(copyTokenizer.startToken, 0, 1);
  const filler = { position: 1 + head.length, count: length - shortestPrompt(head, tail) };
  tokens.set(head, 1);
  for (let index = 0; index < filler.count; index++) tokens[filler.position + index] = pick(random, FILLER);
  tokens.set(tail, length - tail.length);
  return { tokens, filler, promptTokens: length };
}

export function shortestPrompt(head: number[], tail: number[]): number {
  return 1 + head.length + tail.length;
}
