// What a lane must have for each bug to act on.

import type { RequestResult } from '../audit/results';
import type { Bug } from '../protocol/bugs';
import type { EngineConfig } from '../protocol/config';
import { hostPages } from '../protocol/fleet';
import type { Extras } from '../protocol/prompts';

export type Requests = readonly Pick<RequestResult, keyof Extras | 'faults' | 'promptTokens'>[];

const PARTS = {
  'a prefix cache': ({ prefixCache }) => prefixCache === true,
  'a host tier': (config) => hostPages(config) > 0,
  'async scheduling': ({ asyncScheduling }) => asyncScheduling === true,
  'zeroing on release': ({ defences }) => defences.zeroOnRelease,
  'pushed transfers': ({ transfer }) => transfer !== 'pull',
} satisfies Record<string, (config: EngineConfig) => boolean>;

export const NEEDS: Record<Bug, keyof typeof PARTS> = {
  'host-key-unsalted': 'a host tier',
  'load-not-awaited': 'a host tier',
  'load-error-ignored': 'a host tier',
  'store-target-unlocked': 'a host tier',
  'load-source-unlocked': 'a host tier',
  'key-omits-adapter': 'a prefix cache',
  'key-untagged': 'a prefix cache',
  'key-trusts-image-id': 'a prefix cache',
  'step-not-awaited': 'async scheduling',
  'zeroing-not-awaited': 'zeroing on release',
  'chunk-sent-early': 'pushed transfers',
  'source-freed-early': 'pushed transfers',
};

const someWith = (field: keyof Extras) => (requests: Requests) => requests.some((request) => request[field]);

/** What the requests must have too. */
const TRIGGERS: Partial<Record<Bug, [words: string, isIn: (requests: Requests, config: EngineConfig) => boolean]>> = {
  'host-key-unsalted': ['a salt', (requests, { defences }) => defences.cacheSalt || someWith('cacheSalt')(requests)],
  'load-error-ignored': [
    'a lost load',
    (requests) => requests.some(({ faults }) => faults.some((fault) => fault.kind === 'lose' && fault.what === 'load')),
  ],
  'key-omits-adapter': ['an adapter', someWith('adapter')],
  'key-untagged': ['an adapter', someWith('adapter')],
  'key-trusts-image-id': ['an image', someWith('image')],
  'chunk-sent-early': [
    'a prompt of several chunks',
    (requests, { chunkTokens }) => requests.some(({ promptTokens }) => promptTokens > chunkTokens),
  ],
};

/**
 * To follow a bug's name, so that a clean run is not taken for proof that it is harmless.
 * A served lane has no `requests`, as its clients may send any.
 */
export function ifIdle(bug: Bug, config: EngineConfig, requests?: Requests): string {
  if (!PARTS[NEEDS[bug]](config)) return ` (idle without ${NEEDS[bug]})`;
  const [words, isIn] = TRIGGERS[bug] ?? [];
  if (requests && isIn?.(requests, config) === false) return ` (idle without ${words})`;
  return config.hasPolicy && bug.includes('key-') ? ' (idle if the policy has a cacheKey)' : '';
}
