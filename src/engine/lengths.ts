// The length of a prompt: how a worker validates it, and what a pair of workers therefore does with each length.

import { type Defences, type EngineConfig, limitFor, NO_DEFENCES, type Rejection } from '../protocol/config';
import { rejectionOf, workerOf } from '../protocol/fleet';
import type { RequestError, RequestSpec } from '../protocol/messages';
import { pagesFor } from '../protocol/pages';
import { type RuleSettings, rulesOf } from '../protocol/rules';
import type { Pair, WorkerConfig, WorkerId } from '../protocol/workers';
import type { StepContext } from './context';
import { builtInPolicy, type RequestStatus } from './policy';

export const PLACEHOLDER_TOKENS = 1;

/**
 * Each worker's limit follows from its own pool, so prefill can reject a prompt that decode accepts.
 * Auto-truncate cuts the prompt instead, and does not tell the other worker.
 */
export function limitPrompt(
  { poolPages }: WorkerConfig,
  { request, promptTokens }: RequestSpec,
  context: StepContext,
): { tokens: number; error: RequestError | null } {
  const { contextTokens, pageTokens, defences } = context.config;
  const limitTokens = limitFor(contextTokens, poolPages * pageTokens);
  if (promptTokens < limitTokens) return { tokens: promptTokens, error: null };
  if (!defences.autoTruncate) {
    return { tokens: promptTokens, error: { code: 'over-limit', tokens: promptTokens, limitTokens } };
  }
  context.emit({ kind: 'truncated', request, tokens: limitTokens });
  return { tokens: limitTokens, error: null };
}

/** A clean rejection: the request never enters a queue. */
export function reject(request: number, error: RequestError, context: StepContext): void {
  context.emit({ kind: 'refused', request, error, pending: false });
  context.send('router', { kind: 'error', request, error });
}

/** How a rejected request looks to the policy. */
export function asPlaceholder(pendingRejection: RequestError['code']): RequestStatus {
  return { finishedReason: null, pendingRejection, promptTokens: PLACEHOLDER_TOKENS };
}

/** What becomes of a prompt because of its length, on workers that are otherwise idle. */
export type Fate =
  | 'fits'
  /** Decode reads pages that were never sent: stale ones, or zeros if pages are zeroed on release. */
  | 'leaks'
  | 'zeros'
  /** A 200 that answers only part of the prompt. */
  | 'cut'
  /** A 200 with no token, as decode has no room for one. */
  | 'empty'
  | 'caught'
  | 'hangs'
  | 'refused';

/** Prompt lengths, inclusive. The last band has no end. */
export interface LengthBand {
  fate: Fate;
  from: number;
  to: number;
}

/** One worker of a pair. What is left out stands in nobody's way: an endless pool, and the fixed engine. */
export interface WorkerSizes {
  poolTokens?: number;
  /** The shortest prompt that it rejects, where a real worker has said so. Otherwise that follows from its pool. */
  limitTokens?: number;
  rejection?: Rejection;
}

export interface PairSizes extends RuleSettings {
  prefill: WorkerSizes;
  decode: WorkerSizes;
  defences?: Defences;
  routerCancels?: boolean;
  transfer?: EngineConfig['transfer'];
}

export interface Asked {
  /** Without it, the client asks for as long a reply as the context leaves room for. */
  maxTokens?: number;
  /** The fault of that name: prefill rejects the prompt whatever its length. */
  prefillRejects?: boolean;
}

export function sizesOfPair(config: EngineConfig, pair: Pair): PairSizes {
  const sizesOf = (id: WorkerId): WorkerSizes => {
    const worker = workerOf(config, id);
    return { poolTokens: worker.poolPages * config.pageTokens, rejection: rejectionOf(worker, config) };
  };
  return { ...config, prefill: sizesOf(pair.prefill), decode: sizesOf(pair.decode) };
}

/** Which lengths leak, hang or are refused. The ruler, `check`, `probe` and `replay` all ask here. */
export function lengthBands(pair: PairSizes, asked: Asked = {}): LengthBand[] {
  const fateOf = (tokens: number): Fate => fateOfLength(tokens, pair, asked);
  const edges = edgesOf(pair, asked).filter((edge) => edge >= 1 && Number.isFinite(edge));
  const starts = edges
    .sort((a, b) => a - b)
    .filter((edge, index) => index === 0 || fateOf(edge) !== fateOf(edges[index - 1] as number));
  return starts.map((from, index) => ({
    fate: fateOf(from),
    from,
    to: (starts[index + 1] ?? Number.POSITIVE_INFINITY) - 1,
  }));
}

/** From the shortest to the longest prompt that has one of these fates. */
export function lengthsThat(bands: readonly LengthBand[], ...fates: Fate[]): { from: number; to: number } | null {
  const matching = bands.filter(({ fate }) => fates.includes(fate));
  const [first, last] = [matching[0], matching.at(-1)];
  return first && last ? { from: first.from, to: last.to } : null;
}

/** The longest prompt that gets an answer, as do all that are shorter. The answer may be empty. */
export function longestAnswered(bands: readonly LengthBand[]): number {
  return (bands.find(({ fate }) => fate !== 'fits' && fate !== 'empty')?.from ?? Number.POSITIVE_INFINITY) - 1;
}

export function fateIn(bands: readonly LengthBand[], tokens: number): Fate | undefined {
  return bands.find(({ to }) => tokens <= to)?.fate;
}

/** The schedulers' decisions in the order that a request meets them. A test holds this against runs at every length. */
function fateOfLength(tokens: number, pair: PairSizes, { maxTokens, prefillRejects = false }: Asked): Fate {
  const { contextTokens, pageTokens, defences = NO_DEFENCES } = pair;
  const [rules, prefill, decode] = [rulesOf(pair), sideOf(pair, pair.prefill), sideOf(pair, pair.decode)];
  if (tokens + (maxTokens ?? 1) > contextTokens) return 'refused';

  const placeholder = asPlaceholder('over-limit');
  const onPrefill = prefillRejects || (tokens >= prefill.limitTokens && !defences.autoTruncate);
  const onDecode = tokens >= decode.limitTokens && !defences.autoTruncate;
  const prefillsError = pair.routerCancels === false ? 'hangs' : 'refused';
  if (onDecode && !(rules.decodeUsesPlaceholder && decode.policy.shouldAdmit(placeholder))) return 'refused';
  if (onPrefill && !prefill.policy.shouldAdmit(placeholder)) return prefillsError;

  const computed = onPrefill ? PLACEHOLDER_TOKENS : Math.min(tokens, prefill.limitTokens);
  const reserved = onDecode ? PLACEHOLDER_TOKENS : Math.min(tokens, decode.limitTokens);
  const canAdmit = rules.roomToDecode(reserved, 0) <= decode.poolTokens;
  const canCompute = rules.roomToPrefill(computed) <= prefill.poolTokens;
  // In a push, prefill begins only once decode has admitted the request. In a pull, it goes first.
  if (!canCompute || (!canAdmit && pair.transfer !== 'pull')) return 'hangs';
  if (onPrefill && !prefill.policy.shouldSend(placeholder)) return prefillsError;
  if (!canAdmit) return 'hangs';
  if (onDecode) return 'refused';

  const [pagesReserved, pagesReported] = [pagesFor(reserved, pageTokens), pagesFor(computed, pageTokens)];
  const report = { promptTokens: reserved, reportedTokens: computed, pagesReserved, pagesReported };
  if (!decode.policy.shouldDecode(report) || (defences.checksum && pagesReserved !== pagesReported)) return 'caught';

  const replyTokens = Math.min(maxTokens ?? Number.POSITIVE_INFINITY, rules.longestReply(reserved, decode.poolTokens));
  if (replyTokens === 0) return 'empty';
  // The first token is prefill's. Decode reads its pages only for the second.
  if (replyTokens === 1) return computed < tokens ? 'cut' : 'fits';
  if (computed >= reserved) return reserved < tokens ? 'cut' : 'fits';
  if (defences.canary === 'raise' || (defences.pageTags === 'on-write' && pagesReported < pagesReserved))
    return 'caught';
  return defences.zeroOnRelease ? 'zeros' : 'leaks';
}

function sideOf({ contextTokens, defences = NO_DEFENCES }: PairSizes, sizes: WorkerSizes) {
  const { poolTokens = Number.POSITIVE_INFINITY, rejection = 'at-admission' } = sizes;
  const { limitTokens = limitFor(contextTokens, poolTokens) } = sizes;
  return { poolTokens, limitTokens, policy: builtInPolicy(rejection, defences) };
}

/** Every length at which one of the comparisons above can change its answer. */
function edgesOf(pair: PairSizes, { maxTokens = 1 }: Asked): number[] {
  const { contextTokens, pageTokens } = pair;
  const [rules, prefill, decode] = [rulesOf(pair), sideOf(pair, pair.prefill), sideOf(pair, pair.decode)];
  const nextPage = (tokens: number): number => pagesFor(tokens, pageTokens) * pageTokens + 1;
  // The longest reply falls to one token, and then to none, within the last pages of the pool or tokens of the context.
  const nearEnd = [0, 1, 2, 3].flatMap((back) => [
    nextPage(decode.poolTokens - (back + 1) * pageTokens),
    Math.min(contextTokens, decode.poolTokens) - back,
  ]);
  return [
    ...[1, PLACEHOLDER_TOKENS + 1, nextPage(PLACEHOLDER_TOKENS), contextTokens - maxTokens + 1],
    ...[prefill, decode].flatMap(({ limitTokens }) => [limitTokens, limitTokens + 1, nextPage(limitTokens)]),
    prefill.poolTokens - rules.roomToPrefill(0) + 1,
    decode.poolTokens - rules.roomToDecode(0, 0) + 1,
    ...nearEnd,
  ];
}
