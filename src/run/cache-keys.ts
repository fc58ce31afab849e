// The keys of the prefix cache. They are made here, from tokens and tenants, so that the engine sees only integers.

import { sha256 } from '@noble/hashes/sha2.js';
import { utf8ToBytes } from '@noble/hashes/utils.js';
import { type EngineConfig, FULL_KEY_BITS } from '../protocol/config';
import type { Prompt } from '../protocol/prompts';

export interface Keyed {
  tenant: string;
  tokens: Prompt;
  /** The client's own `cache_salt`. */
  salt?: unknown;
}

const DIGEST_BYTES = 32;

/** One key for each whole page: SHA-256 of the key before it and its own tokens, cut to `cacheKeyBits`. */
export function cacheKeysOf({ tenant, tokens, salt }: Keyed, config: EngineConfig): number[] | undefined {
  const { pageTokens, cacheKeyBits = FULL_KEY_BITS } = config;
  if ((!config.prefixCache && config.routing !== 'cache-aware') || tokens.length > config.contextTokens)
    return undefined;
  const input = new Uint8Array(DIGEST_BYTES + 4 * pageTokens);
  const view = new DataView(input.buffer);
  // The salts go into the first key, and the chain carries them on.
  input.set(sha256(utf8ToBytes(JSON.stringify([config.defences.cacheSalt ? tenant : null, salt ?? null]))));
  return Array.from({ length: Math.floor(tokens.length / pageTokens) }, (_, page) => {
    for (let slot = 0; slot < pageTokens; slot++) {
      view.setUint32(DIGEST_BYTES + 4 * slot, tokens[page * pageTokens + slot] as number);
    }
    const key = Number(BigInt.asUintN(cacheKeyBits, new DataView(sha256(input).buffer).getBigUint64(0)));
    input.fill(0, 0, DIGEST_BYTES);
    view.setFloat64(0, key);
    return key;
  });
}
