// The tokens and marks of a span. The engine names only positions, and the store takes only data.

import { remembered } from '../base/collections';
import { canaryRows, chain, marksUnder, tagOf, tagRows } from '../kv/marks';
import type { MarkCheck, Stamp } from '../kv/store';
import type { MarkKind, Span } from '../protocol/operations';
import { spanEnd } from '../protocol/operations';
import { PLACEHOLDER_TOKEN, type Prompt } from '../protocol/prompts';

export function tokensOf({ position, count, lastToken, placeholder }: Span, prompt: Prompt): ArrayLike<number> {
  if (placeholder) return [PLACEHOLDER_TOKEN];
  if (!lastToken) return prompt.subarray(position, position + count);
  return count === 1 ? [lastToken.token] : new Array(count).fill(lastToken.token);
}

export function stampFor(marks: MarkKind, span: Span, prompt: Prompt, pageTokens: number): Stamp {
  const { first, count } = marksUnder(marks, span.position, span.count, pageTokens);
  const rows =
    marks === 'canary'
      ? canaryRows(hashBefore(span, prompt), first, tokensOf(span, prompt))
      : tagRows(span.request, count);
  return { table: span.table, first, rows };
}

export function checkFor(marks: MarkKind, span: Span, prompt: Prompt, pageTokens: number): MarkCheck {
  const { count } = marksUnder(marks, 0, spanEnd(span), pageTokens);
  return { table: span.table, count, expected: marks === 'canary' ? hashToEnd(span, prompt) : tagOf(span.request) };
}

export function hashToEnd(span: Span, prompt: Prompt): number {
  return Array.from(tokensOf(span, prompt)).reduce(
    (hash, token, index) => chain(hash, span.position + index, token),
    hashBefore(span, prompt),
  );
}

/** Decode starts its chain from its own copy of the prompt, not from anything that prefill sent. */
function hashBefore({ position, lastToken }: Span, prompt: Prompt): number {
  return lastToken?.hash ?? (prefixHashes(prompt)[position] as number);
}

const knownHashes = new WeakMap<Prompt, Int32Array>();

/** Entry n is the hash of the first n tokens. */
function prefixHashes(prompt: Prompt): Int32Array {
  return remembered(knownHashes, prompt, () => {
    const hashes = new Int32Array(prompt.length + 1);
    prompt.forEach((token, position) => {
      hashes[position + 1] = chain(hashes[position] as number, position, token);
    });
    return hashes;
  });
}
