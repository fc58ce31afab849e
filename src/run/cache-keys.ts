// The keys of the prefix cache. They are made here, from tokens and tenants, so that the engine sees only integers.

import { sha256 } from '@noble/hashes/sha2.js';
import { utf8ToBytes } from '@noble/hashes/utils.js';
import { builtInPolicy, type OwnPolicy } from '../engine/policy';
import { hasBug } from '../protocol/bugs';
import { type EngineConfig, FULL_KEY_BITS } from '../protocol/config';
import type { CacheKeys } from '../protocol/messages';
import type { Prompt, Stretch } from '../protocol/prompts';

export interface Keyed {
  tenant: string;
  tokens: Prompt;
  adapter?: string;
  /** The client's own `cache_salt`. */
  cacheSalt?: unknown;
  /** The first `tokens` of what the client typed stand for an image, which the client has given an id. */
  image?: { id: string; tokens: number };
  typed?: Stretch;
}

const DIGEST_BYTES = 32;

/** A policy's own key replaces the engine's, and so its bugs too. */
export function keysFor(request: Keyed, config: EngineConfig, own: OwnPolicy = {}): CacheKeys {
  if (own.cacheKey) return { keys: cacheKeysOf(request, config, own) };
  const keyed = asBugsSeeIt(request, config);
  const unsalted = { ...keyed, tenant: '', cacheSalt: null };
  return {
    keys: cacheKeysOf(keyed, config),
    hostKeys: hasBug(config, 'host-key-unsalted') ? cacheKeysOf(unsalted, config) : undefined,
  };
}

function asBugsSeeIt(request: Keyed, config: EngineConfig): Keyed {
  const { image, typed } = request;
  let { adapter, cacheSalt, tokens } = request;
  if (hasBug(config, 'key-omits-adapter')) adapter = undefined;
  // One list of extras, in which nothing says which is the adapter and which the salt.
  if (hasBug(config, 'key-untagged'))
    [adapter, cacheSalt] = [undefined, [adapter, cacheSalt].filter((extra) => extra !== undefined && extra !== null)];
  if (image && hasBug(config, 'key-trusts-image-id')) {
    const [id, first] = [sha256(utf8ToBytes(image.id)), typed?.position ?? 0];
    tokens = tokens.map((token, position) =>
      position >= first && position < first + image.tokens ? (id[position % id.length] as number) : token,
    );
  }
  return { ...request, adapter, cacheSalt, tokens };
}

/** One key for each whole page: SHA-256 of what the policy says identifies it, cut to `cacheKeyBits`. */
export function cacheKeysOf(
  { tenant, tokens, adapter, cacheSalt = null }: Keyed,
  config: EngineConfig,
  own: OwnPolicy = {},
): number[] | undefined {
  const { pageTokens, cacheKeyBits = FULL_KEY_BITS } = config;
  if ((!config.prefixCache && config.routing !== 'cache-aware') || tokens.length > config.contextTokens)
    return undefined;
  const { cacheKey } = builtInPolicy(config.rejection, config.defences);
  let parentKey: number | null = null;
  return Array.from({ length: Math.floor(tokens.length / pageTokens) }, (_, index) => {
    const page = {
      parentKey,
      tokens: tokens.subarray(index * pageTokens, (index + 1) * pageTokens),
      tenant,
      adapter: adapter ?? null,
    };
    const key = own.cacheKey ? own.cacheKey({ ...page, tokens: [...page.tokens] }) : cacheKey(page);
    const digest = sha256(bytesOf(key, page, cacheSalt));
    parentKey = Number(BigInt.asUintN(cacheKeyBits, new DataView(digest.buffer).getBigUint64(0)));
    return parentKey;
  });
}

/**
 * The usual key is a pair: the parent's key, or a salt on the first page, and the page's tokens. That is packed as numbers,
 * which is quicker than JSON. Stored scenarios with short keys depend on which of those collide.
 */
function bytesOf(
  key: unknown,
  { parentKey, tokens }: { parentKey: number | null; tokens: Prompt },
  salt: unknown,
): Uint8Array {
  const asJson = (value: unknown): Uint8Array => utf8ToBytes(JSON.stringify([value, salt]));
  const areTokens = (list: unknown): boolean =>
    list === tokens ||
    (Array.isArray(list) && list.length === tokens.length && list.every((token, slot) => token === tokens[slot]));
  if (!Array.isArray(key) || key.length !== 2 || !areTokens(key[1])) return asJson(key);
  const bytes = new Uint8Array(DIGEST_BYTES + 4 * tokens.length);
  const view = new DataView(bytes.buffer);
  if (parentKey !== null && key[0] === parentKey) view.setFloat64(0, parentKey);
  else bytes.set(sha256(asJson(key[0])));
  for (const [slot, token] of tokens.entries()) view.setUint32(DIGEST_BYTES + 4 * slot, token);
  return bytes;
}
