import { promptLimit } from '../protocol/config';
import type { RequestError, RequestSpec } from '../protocol/messages';
import type { Side } from '../protocol/pages';
import type { Turn } from './turn';

/** Rejects a prompt at this side's limit. Auto-truncate cuts it instead, and does not tell the other side. */
export function limitPrompt(
  side: Side,
  { request, promptTokens }: RequestSpec,
  turn: Turn,
): { tokens: number; error: RequestError | null } {
  const limitTokens = promptLimit(turn.config, side);
  if (promptTokens < limitTokens) return { tokens: promptTokens, error: null };
  if (!turn.config.defences.autoTruncate) {
    return { tokens: promptTokens, error: { code: 'over-limit', tokens: promptTokens, limitTokens } };
  }
  turn.emit({ kind: 'truncated', side, request, tokens: limitTokens });
  return { tokens: limitTokens, error: null };
}
