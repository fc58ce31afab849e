// What a lane is set to, and the limits that follow from it.

import type { Bug } from './bugs';
import type { RequestError, RequestSpec } from './messages';
import type { Role, WorkerConfig } from './workers';

export const REJECTIONS = ['placeholder', 'after-forward', 'at-admission'] as const;

export type Rejection = (typeof REJECTIONS)[number];

export const RULE_NAMES = ['simple', 'sglang'] as const;

export const ROUTINGS = ['round-robin', 'least-loaded', 'cache-aware'] as const;

export const TRANSFERS = ['push', 'pull'] as const;

/** vLLM's `kv_lease_duration`. */
export const USUAL_LEASE_MS = 30_000;

/** As many as a JavaScript number holds. */
export const FULL_KEY_BITS = 53;

export const CANARY_MODES = ['off', 'log', 'raise'] as const;

export const PAGE_TAG_MODES = ['off', 'on-allocate', 'on-write'] as const;

export interface Defences {
  lengthCheck: boolean;
  checksum: boolean;
  canary: (typeof CANARY_MODES)[number];
  pageTags: (typeof PAGE_TAG_MODES)[number];
  deferredRelease: boolean;
  /** Deferred release's timer, or null for none. */
  holdMs: number | null;
  maxTransferPages: number | null;
  patientProxy: boolean;
  zeroOnRelease: boolean;
  autoTruncate: boolean;
  /** A send that failed is not acknowledged as drained, so the hold runs to its timer. */
  strictDrain: boolean;
  leaseHeartbeat: boolean;
  cacheSalt: boolean;
  /** A request that ends takes back the cache entries of pages that it never wrote. */
  cacheRollback: boolean;
}

export const NO_DEFENCES = {
  lengthCheck: false,
  checksum: false,
  canary: 'off',
  pageTags: 'off',
  deferredRelease: false,
  holdMs: 30_000,
  maxTransferPages: null,
  patientProxy: false,
  zeroOnRelease: false,
  autoTruncate: false,
  strictDrain: false,
  leaseHeartbeat: false,
  cacheSalt: false,
  cacheRollback: false,
} as const satisfies Defences;

export interface PoolSizes {
  pageTokens: number;
  prefillPoolTokens: number;
  decodePoolTokens: number;
}

/** Where one worker differs from the rest of its role. */
interface WorkerSettings {
  poolTokens?: number;
  rejection?: Rejection;
}

export interface Fleet extends PoolSizes {
  /** Without a list, a role has one worker. */
  prefillWorkers?: readonly WorkerSettings[];
  decodeWorkers?: readonly WorkerSettings[];
}

export interface Deployment extends Fleet {
  contextTokens: number;
  chunkTokens: number;
  /** See rules.ts. Without it they are `simple`. */
  rules?: (typeof RULE_NAMES)[number];
  reservedDecodeTokens?: number;
  /** Unless this is false, the router passes on prefill's error, and cancels the request on decode. */
  routerCancels?: boolean;
  routing?: (typeof ROUTINGS)[number];
  prefixCache?: boolean;
  cacheKeyBits?: number;
  /** With the prefix cache, a pool in host memory that all prefill workers evict to. */
  hostPoolTokens?: number;
  /** Decode queues each step before it has seen the last one's token. */
  asyncScheduling?: boolean;
  transfer?: (typeof TRANSFERS)[number];
  leaseMs?: number;
}

export interface EngineConfig extends Deployment {
  rejection: Rejection;
  defences: Defences;
  bugs?: readonly Bug[];
  workers: readonly WorkerConfig[];
  /** Some decisions are a user's own, so the settings alone do not say what the lane will do. */
  hasPolicy?: true;
  /** Lets one decode step stand for several. Only for pools that hold no tokens, where none depends on the last. */
  maxStepTokens?: number;
}

export type BackendName = 'webgpu' | 'cpu' | 'symbolic';

/** Pools round down to whole pages. */
export function poolTokens(deployment: PoolSizes, role: Role): number {
  return Math.floor(deployment[`${role}PoolTokens`] / deployment.pageTokens) * deployment.pageTokens;
}

/** Every chunk of a prompt but the last ends on a page boundary, as only whole pages are sent. */
export function chunkPages({ chunkTokens, pageTokens }: Deployment): number {
  return Math.max(1, Math.floor(chunkTokens / pageTokens));
}

/** SGLang keeps one token back from a request's whole length, and five more from its prompt. */
export const LIMIT_MARGIN_TOKENS = 6;

export function limitFor(contextTokens: number, poolTokens: number): number {
  return Math.min(contextTokens, poolTokens) - LIMIT_MARGIN_TOKENS;
}

/** The shortest prompt that a worker of this role rejects. Each knows only its own pool, so the two can disagree. */
export function promptLimit(deployment: Omit<Deployment, 'chunkTokens'>, role: Role): number {
  return limitFor(deployment.contextTokens, poolTokens(deployment, role));
}

export function checkContext(deployment: Deployment, spec: RequestSpec): RequestError | null {
  const tokens = spec.promptTokens + spec.maxTokens;
  const limitTokens = deployment.contextTokens;
  return tokens > limitTokens ? { code: 'over-context', tokens, limitTokens } : null;
}
