// What a node's sizes imply: the most that it holds, and the lengths that it rejects or hangs on.
import { lengthBands, lengthsThat } from '../../engine/lengths';
import { LIMIT_MARGIN_TOKENS, limitFor } from '../../protocol/config';
import { type Facts, settingsOf } from './facts';
import { isAtLeast, SINCE } from './releases';

type Sized = { facts: Facts };

/** Our own allowance, of the largest page, before a logged limit counts as less than the sizes give. */
export const LIMIT_SLACK_TOKENS = 256 + LIMIT_MARGIN_TOKENS;

/** The limit is the smaller of pool and context, less six. So it gives one of them if the other is larger. */
export function withDerivedSizes(facts: Facts, supplied: Facts = {}): Facts {
  const { limitTokens, poolTokens, contextTokens, maxPoolTokens, poolCount } = { ...supplied, ...facts };
  const pools = poolCount?.value ?? 1;
  if (!limitTokens) {
    // A cap can show that a pool is too small, and never that it is large enough.
    if (poolTokens || !maxPoolTokens || maxPoolTokens.value * pools >= (contextTokens?.value ?? 0)) return facts;
    const source = `${maxPoolTokens.source}, so at most this`;
    return { ...facts, poolTokens: { ...maxPoolTokens, source, inferred: true } };
  }
  const smaller = {
    ...limitTokens,
    value: limitTokens.value + LIMIT_MARGIN_TOKENS,
    source: `${limitTokens.source} plus ${LIMIT_MARGIN_TOKENS}`,
  };
  if (!facts.poolTokens && pools === 1 && contextTokens && smaller.value < contextTokens.value)
    return { ...facts, poolTokens: smaller };
  if (!facts.contextTokens && poolTokens && smaller.value < poolTokens.value * pools)
    return { ...facts, contextTokens: smaller };
  return facts;
}

/** `max_req_input_len` is the limit that the scheduler applies, so it outranks the sizes. */
export function statedLimitOf({ facts: { limitTokens } }: Sized): number | undefined {
  return limitTokens?.source === 'max_req_input_len' ? limitTokens.value : undefined;
}

/** The most tokens of one request that its pools hold. */
export function capacityOf(node: Sized): number | undefined {
  const { poolTokens, poolCount = 1, concurrency, contextTokens } = settingsOf(node);
  // For a hybrid model vLLM's count of tokens is wrong, and its concurrency right.
  if (concurrency !== undefined && contextTokens !== undefined) {
    const agrees = poolTokens !== undefined && poolTokens < contextTokens === concurrency < 1;
    if (!agrees && (concurrency !== 1 || poolTokens === undefined)) return Math.floor(concurrency * contextTokens);
  }
  if (poolTokens === undefined) return undefined;
  return Math.max(poolTokens * poolCount, (statedLimitOf(node) ?? 0) + LIMIT_MARGIN_TOKENS);
}

/** The shortest prompt that it rejects. */
export function limitOf(node: Sized): number | undefined {
  const { contextTokens, limitTokens } = settingsOf(node);
  const capacity = capacityOf(node);
  if (capacity === undefined || contextTokens === undefined) return limitTokens && limitTokens + pastLimit(node);
  return Math.min(limitFor(contextTokens, capacity), limitTokens ?? Number.POSITIVE_INFINITY) + pastLimit(node);
}

export const pastLimit = ({ facts }: Sized): number => (isAtLeast(facts.version?.value, SINCE.inclusiveLimit) ? 1 : 0);

/** The longest context that it is known to serve whole, or at most to serve. */
export function roomOf(node: Sized): number | undefined {
  const { limitTokens, contextTokens, maxPoolTokens, poolCount = 1 } = settingsOf(node);
  const capacity = capacityOf(node) ?? (maxPoolTokens && maxPoolTokens * poolCount);
  // A limit that the context explains says nothing of the pool.
  const isPoolsLimit =
    limitTokens !== undefined && limitTokens < Math.min(contextTokens ?? 0, capacity ?? 0) - LIMIT_SLACK_TOKENS;
  return isPoolsLimit ? limitTokens + LIMIT_MARGIN_TOKENS : capacity;
}

/** The shortest prompt that it accepts and can never begin. */
export function hangsFromOf(node: Sized): number | undefined {
  const { role, version, contextTokens, pageTokens = 1, reservedTokens } = settingsOf(node);
  if (role === 'prefill' && isAtLeast(version, SINCE.noPrefillHang)) return undefined;
  const room = roomOf(node);
  if (room === undefined || contextTokens === undefined || (role !== 'prefill' && role !== 'decode')) return undefined;
  const settings = { rules: 'sglang', contextTokens, pageTokens, reservedDecodeTokens: reservedTokens } as const;
  const bands = lengthBands({ ...settings, prefill: {}, decode: {}, [role]: { poolTokens: room } });
  return lengthsThat(bands, 'hangs')?.from;
}
