// The matrix's rows: what each defence changes here, and what an operator can have of it.
import type { Bug } from '../../protocol/bugs';
import { FULL_KEY_BITS } from '../../protocol/config';
import type { ScenarioFile } from '../../scenario/types';

export type LaneFile = ScenarioFile['lanes'][number];

export interface Defence {
  /** Its name in `kvlab matrix --json`. */
  name: string;
  /** Its name in links. */
  key: string;
  /** Its name for people. */
  title: string;
  /** Only a `shipped` one can be turned on. A `private` one runs at one provider. */
  status: 'shipped' | 'private' | 'proposed' | 'declined' | 'withdrawn' | 'ours';
  summary: string;
  upstream: string;
  /** The real flag or setting, and the first release that has it. */
  turnOn?: string;
  since?: string;
  publishedCost?: string;
  /** Where the real one differs, or where it is of no use. */
  caveat?: string;
  /** Shipped, but not for GLM-5.3 when the report was published. */
  missedTheModel?: boolean;
  /** Defences of one group are settings of the same thing, so only one can be on. */
  group?: string;
  change: Partial<Pick<LaneFile, 'rejection' | 'defences' | 'deployment'>> & {
    poolsCoverContext?: boolean;
    fixes?: readonly Bug[];
  };
  /** The setting for measuring cost, where the one for tiny pools would be absurd at a realistic size. */
  changeAtScale?: Defence['change'];
  /** What the traffic must have for its cost to show. */
  costsOnlyWith?: 'a failed send' | 'a shared opening';
}

export const SGLANG_WRITE_UP = 'lmsys.org/blog/2026-10-26-cf-security';

/** Each takes bugs out of a lane, and does nothing to a lane without them. */
const FIXES: readonly Defence[] = [
  {
    name: 'salted host keys',
    key: 'host-salt',
    title: 'Salted host keys',
    status: 'shipped',
    upstream: 'SGLang #38577',
    turnOn: 'upgrade; to 0.5.21 for LMCache',
    since: 'SGLang 0.5.20',
    summary: 'A request’s salt goes into the host tier’s keys too.',
    change: { fixes: ['host-key-unsalted'] },
  },
  {
    name: 'wait for loads',
    key: 'await-loads',
    title: 'Wait for loads',
    status: 'shipped',
    upstream: 'SGLang #22811',
    turnOn: 'upgrade',
    since: 'SGLang 0.5.11',
    summary: 'Nothing reads a page until its load from the host tier has landed.',
    caveat: 'That change mended one reader, for models with sparse attention. Others have been found since.',
    change: { fixes: ['load-not-awaited'] },
  },
  {
    name: 'recompute failed loads',
    key: 'recompute',
    title: 'Recompute failed loads',
    status: 'proposed',
    upstream: 'LMCache #4600',
    summary: 'Pages whose load failed are computed like any others.',
    change: { fixes: ['load-error-ignored'] },
  },
  {
    name: 'lock host pages',
    key: 'host-locks',
    title: 'Lock host pages',
    status: 'ours',
    upstream: 'This project’s; TensorRT-LLM #9056 makes the later copy wait',
    summary: 'A host page cannot be evicted while a copy into it or out of it is under way.',
    change: { fixes: ['store-target-unlocked', 'load-source-unlocked'] },
  },
  {
    name: 'complete keys',
    key: 'complete-keys',
    title: 'Complete keys',
    status: 'proposed',
    upstream: 'vLLM #45549 and #44706',
    summary: 'A key has the adapter and the salt, each under its own label, and what an image holds.',
    caveat: 'vLLM leaves it to clients to keep the ids of images apart, so that part is ours.',
    change: { fixes: ['key-omits-adapter', 'key-untagged', 'key-trusts-image-id'] },
  },
  {
    name: 'wait for queued work',
    key: 'fence',
    title: 'Wait for queued work',
    status: 'shipped',
    upstream: 'vLLM #45357 and #48481',
    turnOn: 'upgrade; to 0.26.0 for the zeroing',
    since: 'vLLM 0.24.0',
    summary: 'Decode hands a page on only once the steps and the zeroing that were queued for it have run.',
    caveat: 'vLLM does not wait for the zeroing. It skips the pages that a transfer will fill.',
    change: { fixes: ['step-not-awaited', 'zeroing-not-awaited'] },
  },
  {
    name: 'send after compute',
    key: 'send-after',
    title: 'Send after compute',
    status: 'proposed',
    upstream: 'SGLang #33970',
    summary: 'A chunk’s copy waits for the forward pass that writes it.',
    change: { fixes: ['chunk-sent-early'] },
  },
  {
    name: 'free after send',
    key: 'free-after',
    title: 'Free after send',
    status: 'shipped',
    upstream: 'SGLang’s drain on prefill',
    turnOn: 'upgrade',
    since: 'SGLang 1.0.1',
    summary: 'Prefill frees a prompt’s pages only once its copies have read them.',
    caveat: 'SGLang waits for at most 5 s. We did not see an earlier release free a healthy request’s pages too soon.',
    change: { fixes: ['source-freed-early'] },
  },
];

export const DEFENCES: readonly Defence[] = [
  {
    name: 'pool as large as the context',
    key: 'pool',
    title: 'Large enough pools',
    status: 'shipped',
    upstream: 'Cloudflare’s deployment gate',
    turnOn: '--context-length, no more than the smallest pool',
    since: 'any SGLang',
    summary: 'No pool is smaller than the context, so both sides have the same limit.',
    change: { poolsCoverContext: true },
  },
  {
    name: 'after-forward',
    key: 'after-forward',
    title: 'Fix after the forward pass',
    group: 'engine',
    status: 'shipped',
    upstream: 'SGLang #36988',
    turnOn: 'upgrade',
    since: 'SGLang 0.5.20',
    summary: 'A rejected request runs as a placeholder, and is then retired unsent.',
    change: { rejection: 'after-forward' },
  },
  {
    name: 'at-admission',
    key: 'at-admission',
    title: 'Fix at admission',
    group: 'engine',
    status: 'shipped',
    upstream: 'SGLang #38935',
    turnOn: 'upgrade',
    since: 'SGLang 0.5.21',
    summary: 'A rejected request is retired at the admission queue.',
    change: { rejection: 'at-admission' },
  },
  {
    name: 'lengthCheck',
    key: 'length',
    title: 'Length check',
    status: 'declined',
    upstream: 'SGLang #38704',
    summary: 'Prefill reports how many tokens it covered, and decode compares that with what it reserved.',
    caveat:
      'SGLang’s write-up holds that the two sides can only agree. In these runs they differ, and the check sees it.',
    change: { defences: { lengthCheck: true } },
  },
  {
    name: 'checksum',
    key: 'checksum',
    title: 'Checksum',
    status: 'shipped',
    upstream: 'SGLang #39500',
    turnOn: '--disaggregation-enable-kv-checksum, on both roles',
    since: 'SGLang 0.5.21',
    summary: 'Each side sums the prompt’s pages. They are compared once, before decode starts.',
    caveat: 'Of no use against a wrong cache hit: both sides sum the same wrong pages.',
    missedTheModel: true,
    change: { defences: { checksum: true } },
  },
  {
    name: 'canary: log',
    key: 'canary-log',
    title: 'Canary that logs',
    group: 'canary',
    status: 'shipped',
    upstream: 'SGLang’s KV canary',
    turnOn: '--kv-canary log',
    since: 'SGLang 0.5.13',
    publishedCost: '0.5 to 2.2% (SGLang’s benchmark test)',
    summary:
      'Each slot carries its position, token and a chained hash, checked at every step and after a cache hit. A mismatch is logged, and the reply goes on.',
    missedTheModel: true,
    change: { defences: { canary: 'log' } },
  },
  {
    name: 'canary: raise',
    key: 'canary-raise',
    title: 'Canary that stops',
    group: 'canary',
    status: 'shipped',
    upstream: 'SGLang’s KV canary, adapted',
    turnOn: '--kv-canary raise',
    since: 'SGLang 0.5.13',
    publishedCost: '0.5 to 2.2% (SGLang’s benchmark test)',
    summary: 'The same check, failing that request alone.',
    caveat: 'In SGLang it stops the whole server, and comparing with the request’s own tokens is optional.',
    missedTheModel: true,
    change: { defences: { canary: 'raise' } },
  },
  {
    name: 'pageTags: on-allocate',
    key: 'tags-allocate',
    title: 'Tags at allocation',
    group: 'tags',
    status: 'withdrawn',
    upstream: 'Cloudflare’s prototype',
    publishedCost: 'under 1% (Cloudflare)',
    summary:
      'A tag changes when a page is given out, and is checked before each read. That it misses the incident is inferred.',
    caveat: 'It sees only decode’s pages, and so nothing of prefill’s cache or leases.',
    change: { defences: { pageTags: 'on-allocate' } },
  },
  {
    name: 'pageTags: on-write',
    key: 'tags-write',
    title: 'Tags at the write',
    group: 'tags',
    status: 'ours',
    upstream: 'This project’s variant',
    summary:
      'The write stamps the tag, and it travels with the page. Like the checksum, it misses a rejected prompt that fits one page.',
    caveat:
      'A tag names a request, so it would fail every sound cache hit. Decode has to tag cached pages afresh, and then cannot judge them.',
    change: { defences: { pageTags: 'on-write' } },
  },
  {
    name: 'deferredRelease',
    key: 'deferred',
    title: 'Deferred release',
    status: 'shipped',
    upstream: 'SGLang #35049 and #41023',
    turnOn: 'SGLANG_DISAGGREGATION_DEFERRED_DECODE_KV_RELEASE=1, the default from 0.5.21',
    since: 'SGLang 0.5.19',
    publishedCost: 'within 2% of throughput (SGLang’s write-up)',
    summary: 'After an abort, pages are held until the writes have drained, or for 30 s.',
    caveat: 'SGLang holds only decode’s pages. Ours holds prefill’s too, as Cloudflare did and SGLang found needless.',
    change: { defences: { deferredRelease: true, holdMs: 30_000 } },
  },
  {
    name: 'maxTransferPages',
    key: 'bounded',
    title: 'Small batches',
    status: 'shipped',
    upstream: 'SGLang #32758',
    turnOn: 'SGLANG_MOONCAKE_MAX_TRANSFER_BATCH_INDICES, above 0',
    since: 'SGLang 0.5.20',
    summary:
      'Caps a batch, at 2 pages in these small runs and 64 for its cost. An abort cancels those not yet sent, so what is in flight lands sooner. Without a hold, that only narrows the race.',
    change: { defences: { maxTransferPages: 2 } },
    changeAtScale: { defences: { maxTransferPages: 64 } },
  },
  {
    name: 'patientProxy',
    key: 'proxy',
    title: 'Patient proxy',
    status: 'private',
    upstream: 'Cloudflare’s load balancer',
    summary: 'A client’s disconnect is not passed on before the first token.',
    caveat: 'It runs at Cloudflare. SGLang has no flag for it, so you would build it into your own proxy.',
    change: { defences: { patientProxy: true } },
  },
  {
    name: 'zeroOnRelease',
    key: 'zero',
    title: 'Zero on release',
    status: 'proposed',
    upstream: 'SGLang #46435, a draft',
    summary: 'Freed pages are cleared. The reply is still wrong, but stale pages give nothing away.',
    caveat: 'A cached page is not freed, so it is cleared only when it is evicted.',
    change: { defences: { zeroOnRelease: true } },
  },
  {
    name: 'autoTruncate',
    key: 'truncate',
    title: 'Auto-truncate',
    status: 'shipped',
    upstream: 'SGLang',
    turnOn: '--allow-auto-truncate',
    since: 'SGLang 0.4.1.post7',
    summary: 'Each side cuts the prompt to its own limit.',
    caveat: 'That it is no fix is inferred: decode still expects the longer prompt.',
    change: { defences: { autoTruncate: true } },
  },
  {
    name: 'strictDrain',
    key: 'drain',
    title: 'Strict drain',
    status: 'shipped',
    upstream: 'SGLang #43719 and #45973',
    turnOn: 'upgrade; to 0.5.23 for NIXL and MORI',
    since: 'SGLang 0.5.22',
    summary:
      'A send that failed is not acknowledged as drained, so the hold runs to its timer. It needs deferred release.',
    change: { defences: { strictDrain: true } },
    costsOnlyWith: 'a failed send',
  },
  {
    name: 'leaseHeartbeat',
    key: 'heartbeat',
    title: 'Lease heartbeat',
    status: 'shipped',
    upstream: 'vLLM #41383',
    turnOn: 'upgrade; kv_lease_duration sets the lease',
    since: 'vLLM 0.22.0',
    summary: 'Decode renews the lease on pages that it is waiting to pull.',
    change: { defences: { leaseHeartbeat: true } },
  },
  {
    name: 'cacheSalt',
    key: 'salt',
    title: 'Cache salt',
    status: 'shipped',
    upstream: 'vLLM #17045',
    turnOn: 'cache_salt in each request, set by your gateway',
    since: 'vLLM 0.9.0, SGLang 0.5.3',
    summary: 'The tenant goes into each cache key, so no prefix is shared between tenants.',
    caveat: 'Against short keys it only changes which prompts collide.',
    change: { defences: { cacheSalt: true } },
    costsOnlyWith: 'a shared opening',
  },
  {
    name: 'cacheRollback',
    key: 'rollback',
    title: 'Cache rollback',
    status: 'proposed',
    upstream: 'vLLM #43569',
    summary: 'A request that ends takes back the cache entries of pages that it never wrote.',
    change: { defences: { cacheRollback: true } },
  },
  {
    name: 'long cache keys',
    key: 'keys',
    title: 'Long cache keys',
    status: 'shipped',
    upstream: 'vLLM’s SHA-256 keys',
    turnOn: '--prefix-caching-hash-algo sha256, the default from 0.10.2',
    since: 'vLLM 0.8.3',
    publishedCost: '100 to 200 ns a token (vLLM’s manual)',
    summary: 'A key is too long to find a collision by trying. Ours have 53 bits.',
    change: { deployment: { cacheKeyBits: FULL_KEY_BITS } },
  },
  ...FIXES,
];
