import type { Deployment, Rejection } from '../scenario/types';
import type { RequestError, RequestSpec } from '../trace/messages';
import { poolPages, type Side } from '../trace/pages';

export interface EngineConfig extends Deployment {
  rejection: Rejection;
}

/** SGLang keeps one token back from a request's whole length, and five more from its prompt. */
export const LIMIT_MARGIN_TOKENS = 6;

export function poolTokens(deployment: Deployment, side: Side): number {
  return poolPages(deployment, side) * deployment.pageTokens;
}

/** The shortest prompt that this side rejects. Each side knows only its own pool, so the two can disagree. */
export function promptLimit(deployment: Deployment, side: Side): number {
  return Math.min(deployment.contextTokens, poolTokens(deployment, side)) - LIMIT_MARGIN_TOKENS;
}

export function checkContext(deployment: Deployment, spec: RequestSpec): RequestError | null {
  const tokens = spec.promptTokens + spec.maxTokens;
  const limitTokens = deployment.contextTokens;
  return tokens > limitTokens ? { code: 'over-context', tokens, limitTokens } : null;
}

export function checkPromptLimit(deployment: Deployment, side: Side, tokens: number): RequestError | null {
  const limitTokens = promptLimit(deployment, side);
  return tokens >= limitTokens ? { code: 'over-limit', tokens, limitTokens } : null;
}
