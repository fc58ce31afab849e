// What is known of a deployment's sizes: from flags first, then from files, then from the server.
import * as z from 'zod';
import { inputError } from '../../base/errors';
import { limitFor } from '../../protocol/config';
import type { Role } from '../../protocol/workers';
import { LIMITS } from '../../scenario/limits';
import { type Settings, settingsOf } from '../check/facts';
import { readDocument } from '../check/read/documents';
import { isAtLeast, SINCE } from '../check/releases';
import { type Http, type HttpAnswer, Interrupted, unlessUnreadable } from './http';

export interface Sizes {
  contextTokens: number;
  prefillPoolTokens: number;
  /** Null when unknown: a router describes only prefill, if that. */
  decodePoolTokens: number | null;
}

export type WorkerSettings = Partial<Settings>;

/** The workers of one role. Any of them may get a request. */
interface Side {
  workers: number;
  smallestPoolTokens: number;
  largestPoolTokens: number;
  /** The shortest prompt that some worker rejects, and that every one does. */
  someRejectFrom: number;
  allRejectFrom: number;
}

export interface KnownSizes {
  contextTokens: number;
  prefill: Side;
  decode: Side | undefined;
  pageTokens: number | undefined;
  reservedTokens: number | undefined;
  /** Prefill's limit as the server itself gives it, which may contradict a flag or an old file. */
  reportedLimit: number | undefined;
  truncates: boolean;
  /** Whether prefill has a prefix cache, where every worker's own settings say. */
  prefixCache: boolean | undefined;
  /** The sizes are guesses, which do for a check that needs no limit. */
  assumed: boolean;
}

export interface Overrides {
  model?: string;
  sizes: Partial<Sizes>;
  /** From saved /server_info or logs. */
  workers: readonly WorkerSettings[];
}

const modelsSchema = z.object({
  data: z.array(z.object({ id: z.string().max(1_000), max_model_len: z.int().positive().optional().catch(undefined) })),
});
const workersSchema = z.object({ workers: z.array(z.object({ worker_type: z.string().catch('') })).max(10_000) });
/** Short enough for nearly any server, and long enough for a cache hit to show. */
const ASSUMED_TOKENS = 2_048;
/** A server describes itself quickly, or never. */
const INFO_PATIENCE_MS = 20_000;

export async function findSizes(
  http: Http,
  overrides: Overrides,
  mayAssume: boolean,
): Promise<{ model: string; known: KnownSizes }> {
  const listing = await get(http, 'v1/models');
  if (!listing) throw http.failure('The server gave no answer to /v1/models.');
  if (listing.status >= 300 && listing.status < 400) {
    const message = `The server redirects (${listing.status}), and the probe follows no redirect. Give the final address.`;
    throw inputError(message, http.connection.url.href);
  }
  const models = modelsSchema.safeParse(unlessUnreadable(() => JSON.parse(listing.body))).data?.data ?? [];
  const served = overrides.model === undefined ? models[0] : models.find(({ id }) => id === overrides.model);
  const reported = (await workersAt(http, 'server_info')) ?? (await workersAt(http, 'get_server_info')) ?? [];
  const all = [...overrides.workers, ...reported];
  const firstOf = (name: 'contextTokens' | 'pageTokens'): number | undefined =>
    all.find((worker) => worker[name])?.[name];
  const givenContext =
    overrides.sizes.contextTokens ??
    overrides.workers.find((each) => each.contextTokens)?.contextTokens ??
    served?.max_model_len ??
    firstOf('contextTokens');
  const listed = await rolesListed(http);
  /** A flag gives each worker's pool, and says nothing of how many there are. */
  const workersOf = (role: Role): { described: WorkerSettings[]; count: number } => {
    const fits = (worker: WorkerSettings): boolean =>
      isSized(worker) && (worker.role === 'decode') === (role === 'decode');
    const [inFiles, onServer] = [overrides.workers.filter(fits), reported.filter(fits)];
    const described = inFiles.length > 0 ? inFiles : onServer;
    const poolTokens = overrides.sizes[`${role}PoolTokens`];
    return {
      described: poolTokens ? [{ poolTokens, version: described[0]?.version }] : described,
      count: Math.max(1, inFiles.length, onServer.length, listed.filter((each) => each === role).length),
    };
  };
  const [prefills, decodes] = [workersOf('prefill'), workersOf('decode')];
  const hasContext = givenContext !== undefined && givenContext <= LIMITS.contextTokens;
  const flags = [!hasContext && '--context', prefills.described.length === 0 && '--prefill-pool'].filter(Boolean);
  if (flags.length > 0 && !mayAssume)
    throw new Interrupted(
      `The server did not give its sizes, so there is nothing to aim at. Supply ${flags.join(' and ')}, or --sizes with each worker’s saved /server_info or log. Only --checks cache needs none.`,
    );
  const contextTokens = hasContext ? givenContext : ASSUMED_TOKENS;
  if (prefills.described.length === 0) prefills.described = [{ poolTokens: Math.min(contextTokens, ASSUMED_TOKENS) }];
  const cacheSettings = new Set(all.filter(({ role }) => role !== 'decode').map((worker) => worker.prefixCache));
  const reportedPrefills = reported.filter((worker) => isSized(worker) && worker.role !== 'decode');
  const known = {
    contextTokens,
    prefill: { ...sideOf(prefills.described, contextTokens), workers: prefills.count },
    decode:
      decodes.described.length > 0
        ? { ...sideOf(decodes.described, contextTokens), workers: decodes.count }
        : undefined,
    pageTokens: firstOf('pageTokens'),
    reportedLimit: reportedPrefills.length > 0 ? sideOf(reportedPrefills, contextTokens).allRejectFrom : undefined,
    truncates: all.some((worker) => worker.autoTruncate),
    prefixCache: cacheSettings.has(true) || (cacheSettings.size === 1 ? [...cacheSettings][0] : undefined),
    assumed: flags.length > 0,
    reservedTokens: all.find((worker) => worker.role === 'decode' && worker.reservedTokens !== undefined)
      ?.reservedTokens,
  };
  return { model: overrides.model ?? served?.id ?? 'default', known };
}

export function sizesOf({ contextTokens, prefill, decode, assumed }: KnownSizes): Sizes | null {
  if (assumed) return null;
  return {
    contextTokens,
    prefillPoolTokens: prefill.largestPoolTokens,
    decodePoolTokens: decode?.largestPoolTokens ?? null,
  };
}

export function isSized({ poolTokens = 0 }: WorkerSettings): boolean {
  return poolTokens >= LIMITS.minPoolTokens && poolTokens <= LIMITS.realPoolTokens;
}

function sideOf(workers: readonly WorkerSettings[], contextTokens: number): Omit<Side, 'workers'> {
  const pools = workers.map(({ poolTokens = 0 }) => poolTokens);
  const limits = workers.map(
    ({ limitTokens, poolTokens = 0, version }) =>
      (limitTokens ?? limitFor(contextTokens, poolTokens)) + (isAtLeast(version, SINCE.inclusiveLimit) ? 1 : 0),
  );
  return {
    smallestPoolTokens: Math.min(...pools),
    largestPoolTokens: Math.max(...pools),
    someRejectFrom: Math.min(...limits),
    allRejectFrom: Math.max(...limits),
  };
}

function get(http: Http, path: string): Promise<HttpAnswer | null> {
  return http.send(path, 'A', undefined, Math.min(INFO_PATIENCE_MS, http.connection.timeoutMs));
}

async function workersAt(http: Http, path: string): Promise<WorkerSettings[] | undefined> {
  const answer = await get(http, path);
  const document = answer?.status === 200 ? unlessUnreadable(() => readDocument(answer.body, 1)) : undefined;
  return document?.kind === 'workers' ? document.workers.map(settingsOf) : undefined;
}

/** SGLang's routers list their workers. Only the roles are read, and never the addresses. */
async function rolesListed(http: Http): Promise<string[]> {
  const answer = await get(http, 'workers');
  const listing = workersSchema.safeParse(unlessUnreadable(() => JSON.parse(answer?.body ?? '')));
  return listing.data?.workers.map((worker) => worker.worker_type.toLowerCase()) ?? [];
}
