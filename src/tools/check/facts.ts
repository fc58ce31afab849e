// What a file can say. Only numbers and words of our own are kept, and request ids, so nothing here can hold a key.
import { parseWhole } from '../../base/numbers';

export const NODE_ROLES = ['prefill', 'decode', 'unified'] as const;
export const PATCHES = ['after-forward', 'at-admission'] as const;
export const BACKENDS = ['mooncake', 'nixl', 'mori', 'other'] as const;
export const HOLD_VARIABLE = 'SGLANG_DISAGGREGATION_DEFERRED_DECODE_KV_RELEASE';
export const MAX_TOKENS = 2 ** 32;

/** Each moves or shares KV pages in a way that no rule here covers. Any value of one of its `flags` turns it on. */
export const UNASSESSED = {
  speculation: { words: 'speculative decoding', flags: ['speculative_algorithm', 'speculative_config'] },
  decodeOffload: { words: 'offloading decode’s cache', flags: ['disaggregation_decode_enable_offload_kvcache'] },
  decodePrefixCache: { words: 'a prefix cache on decode', flags: ['disaggregation_decode_enable_radix_cache'] },
  lora: { words: 'LoRA adapters', flags: ['enable_lora'] },
  pipeline: { words: 'pipeline parallelism', flags: [] },
  stateSpace: { words: 'a state-space pool', flags: [] },
  externalCache: {
    words: 'an external or sparse cache',
    flags: ['enable_flexkv', 'enable_hisparse', 'enable_unified_cache_external_linker', 'radix_cache_backend'],
  },
  roleSwitch: { words: 'switching roles', flags: ['enable_pd_role_switch'] },
  lateAllocation: { words: 'allocating on decode after prefill', flags: [] },
  weakKeys: { words: 'a cache hash that is not cryptographic', flags: [] },
};

/** A pass rests on their defaults, so it matters when one is set to something that the file does not show. */
export const HIDEABLE = ['maxPoolTokens', 'deferredRelease', 'holdSeconds', 'transferTimeoutSeconds'] as const;

export const SUPPLYING_FLAGS: Partial<Record<keyof Settings, string>> = {
  role: '--role',
  poolTokens: '--pool',
  contextTokens: '--context',
  version: '--engine-version',
  transferBackend: '--transfer-backend',
  deferredRelease: '--deferred-release',
  autoTruncate: '--auto-truncate',
};

/** The engine's own alarms, as they begin in its log. True if a request had the wrong pages, and false if one could have. */
export const ALARMS = {
  'KV checksum mismatch': true,
  'kv_canary violation': true,
  'Context corruption detected': true,
  'Deferred KV release for room': false,
  'freeing its rows with a chunk still in flight': false,
  'Generation-less ABORT_ACK': false,
};

export type Engine = 'sglang' | 'vllm' | 'simulated';

export interface Settings extends Record<keyof typeof UNASSESSED | `${(typeof HIDEABLE)[number]}Hidden`, boolean> {
  role: (typeof NODE_ROLES)[number];
  poolTokens: number;
  contextTokens: number;
  /** The shortest prompt that the node rejects, where it said so itself. */
  limitTokens: number;
  /** `--max-total-tokens`: the pool is no larger. */
  maxPoolTokens: number;
  /** A context that may have lost digits at the end of a file: the real one is no smaller. */
  minContextTokens: number;
  /** The second pool of a model with sliding-window layers. */
  windowPoolTokens: number;
  /** `--dcp-size`: how many pools one request is spread over. */
  poolCount: number;
  /** vLLM's count of the full-length requests that fit. */
  concurrency: number;
  pageTokens: number;
  /** `--num-reserved-decode-tokens`. */
  reservedTokens: number;
  version: string;
  /** Something runs or is mounted before it, and may replace what its image holds. */
  versionInDoubt: boolean;
  /** A fix that the version alone would not have. */
  patch: (typeof PATCHES)[number];
  transferBackend: (typeof BACKENDS)[number];
  /** vLLM hands KV pages to another process. */
  connector: boolean;
  /** Its whole list of flags was read, so one that was not seen is at its default. False if only a part was. */
  allFlags: boolean;
  /** Its command names a file of options. */
  optionsFile: boolean;
  /** A manifest lists its variables, so one that was not seen is at its default. */
  allVariables: boolean;
  /** It takes more variables from something that was not given. */
  variablesHidden: boolean;
  autoTruncate: boolean;
  prefixCache: boolean;
  /** SGLang's host tier, a storage backend behind that, and LMCache in its place. */
  hierarchicalCache: boolean;
  cacheStorage: boolean;
  lmcache: boolean;
  deferredRelease: boolean;
  holdSeconds: number;
  transferTimeoutSeconds: number;
  maxBatchIndices: number;
  holdsDrained: number;
  holdsNotDrained: number;
  checksum: 'off' | 'requested';
  canary: 'off' | 'requested' | 'active';
  /** Above 0, this is a further machine of a worker that spans several. */
  nodeRank: number;
}

export interface Fact<Value> {
  value: Value;
  /** Both are missing where the user supplied it, or a scenario did. */
  file?: string;
  line: number | null;
  /** What on that line gave it, in our words. */
  source: string;
  /** It rests on something being absent, so what the user says outranks it. */
  inferred?: boolean;
}

/** What is missing is unknown. */
export type Facts = { [Name in keyof Settings]?: Fact<Settings[Name]> };

/** Digests of what tells one process from another. They are compared, and never shown. */
export type Identifiers = Partial<Record<'seed' | 'host' | 'port' | 'model' | 'started', string>>;

export interface RejectedRequest {
  /** As the engine wrote it, in its own time zone. */
  time: string | null;
  id: string | null;
  promptTokens: number;
  file?: string;
  line: number;
}

/** From the most trusted source to the least. A fragment is a log that has lost its start-up. */
export const SOURCES = ['info', 'log', 'metrics', 'fragment', 'command', 'config'] as const;

/** What one place in one file says about one node. */
export interface Observation {
  engine: Engine | null;
  source: (typeof SOURCES)[number];
  line: number;
  facts: Facts;
  identifiers: Identifiers;
  replicas?: number;
  rejected?: RejectedRequest[];
  alarms?: { kind: string; time: string | null; line: number }[];
  /** Digests of the names of the ConfigMaps and files that it takes variables from. */
  variablesFrom?: string[];
  /** For a scenario's workers. */
  lane?: string;
}

export interface Reading {
  file: string;
  observations: Observation[];
  /** What /v1/models, a list of packages or a list of variables says, which holds for the nodes of other files too. */
  shared: Facts;
  hasRouter: boolean;
  /** Digests of its own name, and of those of the ConfigMaps in it. */
  names: string[];
  /** It is a kind of file that we know, even if it says nothing that we need. */
  isUnderstood?: boolean;
  /** Part of it is still to be filled in. */
  isTemplate?: boolean;
}

export const saysNothing = ({ observations, shared, hasRouter }: Reading): boolean =>
  observations.length + Object.keys(shared).length === 0 && !hasRouter;

export function bareObservation(engine: Engine | null, source: Observation['source'], line: number): Observation {
  return { engine, source, line, facts: {}, identifiers: {} };
}

/** It says how a node is to start, and not how one ran. */
export const isWritten = ({ source }: Observation): boolean => source === 'command' || source === 'config';

export const explicit = (facts: Facts): Facts =>
  Object.fromEntries(Object.entries(facts).filter(([, { inferred }]) => !inferred));

export const unassessedIn = (nodes: readonly { facts: Facts }[]): string[] =>
  Object.entries(UNASSESSED).flatMap(([name, { words }]) => (nodes.some(({ facts }) => name in facts) ? words : []));

export function settingsOf({ facts }: { facts: Facts }): Partial<Settings> {
  return Object.fromEntries(Object.entries(facts).map(([name, { value }]) => [name, value]));
}

export function parseTokens(text: string): number | undefined {
  const tokens = parseWhole(text) ?? 0;
  return tokens > 0 && tokens <= MAX_TOKENS ? tokens : undefined;
}

type Size = Fact<number> | undefined;

/** Ranks can have pools of different sizes. They are never added up, and the smallest rejects first. */
export function smaller(known: Size, found: Size): Size {
  return known && (!found || known.value <= found.value) ? known : found;
}

const SMALLEST_COUNTS = ['poolTokens', 'limitTokens', 'windowPoolTokens', 'concurrency'] as const;

/** Two statements about one node. Where they differ the later counts, unless the earlier is the less safe. */
export function joinFacts(earlier: Facts, later: Facts): Facts {
  const joined = { ...earlier, ...later };
  for (const name of SMALLEST_COUNTS) {
    const isRepeated = earlier[name]?.source === later[name]?.source;
    if (joined[name])
      joined[name] = isRepeated ? smaller(earlier[name], later[name]) : smaller(later[name], earlier[name]);
  }
  if ((earlier.contextTokens?.value ?? 0) > (later.contextTokens?.value ?? 0))
    joined.contextTokens = earlier.contextTokens;
  if (earlier.deferredRelease?.value === false) joined.deferredRelease = earlier.deferredRelease;
  if (earlier.canary?.value === 'active') joined.canary = earlier.canary;
  return joined;
}
