import type { Defences, Deployment, Rejection } from '../scenario/types';
import type { RequestError, RequestSpec } from '../trace/messages';
import { type PoolSizes, poolPages, type Side } from '../trace/pages';
import type { Turn } from './turn';

export interface EngineConfig extends Deployment {
  rejection: Rejection;
  defences: Defences;
  /** Lets one decode step stand for several. Only for pools that hold no tokens, where none depends on the last. */
  maxStepTokens?: number;
}

/** SGLang keeps one token back from a request's whole length, and five more from its prompt. */
export const LIMIT_MARGIN_TOKENS = 6;

export function limitFor(contextTokens: number, poolTokens: number): number {
  return Math.min(contextTokens, poolTokens) - LIMIT_MARGIN_TOKENS;
}

export function poolTokens(deployment: PoolSizes, side: Side): number {
  return poolPages(deployment, side) * deployment.pageTokens;
}

/** The shortest prompt that this side rejects. Each side knows only its own pool, so the two can disagree. */
export function promptLimit(deployment: Omit<Deployment, 'chunkTokens'>, side: Side): number {
  return limitFor(deployment.contextTokens, poolTokens(deployment, side));
}

export function checkContext(deployment: Deployment, spec: RequestSpec): RequestError | null {
  const tokens = spec.promptTokens + spec.maxTokens;
  const limitTokens = deployment.contextTokens;
  return tokens > limitTokens ? { code: 'over-context', tokens, limitTokens } : null;
}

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
