// Pages hold numbers. These give the words that the numbers encode.
import type { SlotRun } from '../../../audit/pages';
import { required } from '../../../base/required';
import { textPieces } from '../../../base/text-pieces';
import { PLACEHOLDER_TOKEN } from '../../../protocol/prompts';
import type { Playback } from './playback';

export function tokensOfRun(playback: Playback, { writer, reply, placeholder, position, count }: SlotRun): number[] {
  if (placeholder) return [PLACEHOLDER_TOKEN];
  if (reply) return reply.tokens.slice(position - reply.from, position - reply.from + count);
  return Array.from(playback.requestAt(writer).tokens.subarray(position, position + count));
}

/** The text of each token, with line breaks and other controls made visible. */
export function piecesOf(playback: Playback, tokens: ArrayLike<number>): string[] {
  const bytes = Array.from(tokens, (token) => required(playback.recording.vocabulary.get(token), `token ${token}`));
  // A character cut by the edge of a page has no text of its own there.
  return textPieces(bytes).map((piece) => visibleToken(piece).replace(/\uFFFD+/g, '…'));
}

export function visible(text: string): string {
  return text.replaceAll('\n', '↵').replace(/[\p{Cc}\p{Bidi_Control}]/gu, '␦');
}

const MAX_PROMPT_TOKENS_SHOWN = 120;

/** A prompt's own words, before and after its filler. */
export function promptParts(playback: Playback, request: number): { head: string; fillerTokens: number; tail: string } {
  const { tokens, typed, filler } = playback.requestAt(request);
  const textOf = (from: number, to: number): string => {
    const end = Math.min(to, from + MAX_PROMPT_TOKENS_SHOWN);
    return piecesOf(playback, tokens.subarray(from, end)).join('') + (end < to ? '…' : '');
  };
  return {
    head: textOf(typed.position, filler.position),
    fillerTokens: filler.count,
    tail: textOf(filler.position + filler.count, typed.position + typed.count),
  };
}

/** A template's marks, such as <|im_start|>, would take up most of a page. */
function visibleToken(text: string): string {
  return /^<\|.+\|>$/.test(text) ? '◆' : visible(text);
}
