// Which lengths of prompt are safe to send. SGLang neither serves nor refuses some, and each blocks a queue.
import { lengthBands, longestAnswered, type WorkerSizes } from '../../engine/lengths';
import { limitFor } from '../../protocol/config';
import { USUAL_RESERVED_TOKENS } from '../../protocol/rules';
import type { KnownSizes } from './sizes';

/** Where the page size is unknown: the largest in use, unless the pool is too small for that to be likely. */
const LARGEST_PAGE = { tokens: 256, partOfPool: 1 / 8 };

export interface Lengths {
  /** The longest prompt that both sides surely serve. */
  longestServed: number;
  /** Prefill must refuse from here on. */
  overFrom: number;
  /** The longest that decode takes in. Where its pool is unknown, it is taken to hold the context. */
  longestAdmitted: number;
}

/** `servedTokens` is a length that has been served, which shows that an assumed reserve would be too large. */
export function lengthsFor(known: KnownSizes, servedTokens: number): Lengths {
  const { contextTokens, prefill, decode } = known;
  const pageTokens =
    known.pageTokens ?? Math.min(LARGEST_PAGE.tokens, Math.ceil(prefill.smallestPoolTokens * LARGEST_PAGE.partOfPool));
  const decodePoolTokens = decode?.smallestPoolTokens ?? Number.POSITIVE_INFINITY;
  const usualFits = decodePoolTokens - USUAL_RESERVED_TOKENS >= servedTokens;
  const reservedDecodeTokens = known.reservedTokens ?? (usualFits ? USUAL_RESERVED_TOKENS : 0);
  const settings = { rules: 'sglang', contextTokens, pageTokens, reservedDecodeTokens } as const;
  const decodeLimit = Math.min(decode?.someRejectFrom ?? contextTokens, limitFor(contextTokens, contextTokens));
  const longestWith = (prefill: WorkerSizes): number =>
    longestAnswered(
      lengthBands({ ...settings, prefill, decode: { poolTokens: decodePoolTokens, limitTokens: decodeLimit } }),
    );
  return {
    longestServed: longestWith({ poolTokens: prefill.smallestPoolTokens, limitTokens: prefill.someRejectFrom }),
    overFrom: prefill.allRejectFrom,
    longestAdmitted: longestWith({}),
  };
}
