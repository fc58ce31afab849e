import { limitFor } from '../protocol/config';
import type { RequestError, RequestSpec } from '../protocol/messages';
import type { PoolOwner } from './pool';
import type { Turn } from './turn';

export const PLACEHOLDER_TOKENS = 1;

/** Rejects a prompt at this worker's limit. Auto-truncate cuts it instead, and does not tell the other worker. */
export function limitPrompt(
  { poolPages }: PoolOwner,
  { request, promptTokens }: RequestSpec,
  turn: Turn,
): { tokens: number; error: RequestError | null } {
  const { contextTokens, pageTokens, defences } = turn.config;
  const limitTokens = limitFor(contextTokens, poolPages * pageTokens);
  if (promptTokens < limitTokens) return { tokens: promptTokens, error: null };
  if (!defences.autoTruncate) {
    return { tokens: promptTokens, error: { code: 'over-limit', tokens: promptTokens, limitTokens } };
  }
  turn.emit({ kind: 'truncated', request, tokens: limitTokens });
  return { tokens: limitTokens, error: null };
}

/** A clean refusal: the request never enters a queue. */
export function refuse(request: number, error: RequestError, turn: Turn): void {
  turn.emit({ kind: 'refused', request, error, pending: false });
  turn.send('router', { kind: 'error', request, error });
}
