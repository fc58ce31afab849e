// The engines' settings by name, however they are written. Only the names listed here are ever read.
import { sha256Hex } from '../../../base/hash';
import { parseWhole } from '../../../base/numbers';
import type { Facts, Identifiers, Settings } from '../facts';
import { HIDEABLE, HOLD_VARIABLE, parseTokens, UNASSESSED } from '../facts';
import { parseVersion } from '../releases';

/** `text` is undefined where the file does not show the value. `source` defaults to the name. */
export interface Argument {
  name: string;
  text: string | undefined;
  line: number;
  source?: string;
}

export const END_OF_FLAGS = 'the end of its flags';

type Parse<Value> = (text: string) => Value | undefined;

function among<const Value>(choices: Record<string, Value>): Parse<Value> {
  const known = new Map(Object.entries(choices));
  return (text) => known.get(text.toLowerCase());
}

const parseSwitch: Parse<boolean> = (text) =>
  /^(true|1|yes|y|on)$/i.test(text) ? true : /^(false|0|no|n|off)$/i.test(text) ? false : undefined;
const isSet: Parse<boolean> = (text) => (/^(none|null|false|0|)$/i.test(text) ? undefined : true);
const parseSeconds: Parse<number> = (text) => (/^\d{1,9}(\.\d+)?$/.test(text) ? Number(text) : undefined);

/** Both engines take `128k` for 128,000. SGLang writes 1,024 as `Ki`, and vLLM as `K`. */
const SUFFIXES = new Map(Object.entries({ k: 1e3, K: 2 ** 10, Ki: 2 ** 10, m: 1e6, M: 1e6, Mi: 2 ** 20 }));

function parseSize(text: string): number | undefined {
  const [, amount, suffix = ''] = text.match(/^(\d+(?:\.\d+)?)([a-z]{1,2})$/i) ?? [];
  return parseTokens(amount ? String(Math.round(Number(amount) * (SUFFIXES.get(suffix) ?? 0))) : text);
}

const parseBackend: Parse<Settings['transferBackend']> = (text) =>
  among({ mooncake: 'mooncake', mooncake_tcp: 'mooncake', nixl: 'nixl', mori: 'mori' })(text) ??
  (isSet(text) ? 'other' : undefined);

type Parser = { [Name in keyof Settings]: [Name, Parse<Settings[Name]>] }[keyof Settings];

/** What can be given on a command line, or in a file of options. */
const OPTIONS = new Map<string, Parser>([
  ['disaggregation_mode', ['role', among({ prefill: 'prefill', decode: 'decode', null: 'unified' })]],
  ['disaggregation_transfer_backend', ['transferBackend', parseBackend]],
  ['context_length', ['contextTokens', parseSize]],
  ['max_model_len', ['contextTokens', parseSize]],
  ['max_total_tokens', ['maxPoolTokens', parseSize]],
  ['page_size', ['pageTokens', parseTokens]],
  ['dcp_size', ['poolCount', parseTokens]],
  ['node_rank', ['nodeRank', parseWhole]],
  ['num_reserved_decode_tokens', ['reservedTokens', parseWhole]],
  ['allow_auto_truncate', ['autoTruncate', parseSwitch]],
  ['disable_radix_cache', ['prefixCache', among({ true: false, false: true })]],
  ['enable_hierarchical_cache', ['hierarchicalCache', isSet]],
  ['hicache_storage_backend', ['cacheStorage', isSet]],
  ['enable_lmcache', ['lmcache', isSet]],
  ['enable_prefix_caching', ['prefixCache', parseSwitch]],
  ['disaggregation_enable_kv_checksum', ['checksum', among({ true: 'requested', false: 'off' })]],
  ['kv_canary', ['canary', among({ none: 'off', off: 'off', log: 'requested', raise: 'requested' })]],
  ['kv_transfer_config', ['connector', isSet]],
  ['kv_offloading_size', ['connector', isSet]],
  ['is_prefill_worker', ['connector', isSet]],
  ['is_decode_worker', ['connector', isSet]],
  ['disaggregation_decode_allocation_policy', ['lateAllocation', among({ prefill_complete: true })]],
  ['prefix_caching_hash_algo', ['weakKeys', (text) => /xxhash|builtin/i.test(text) || undefined]],
  ['pp_size', ['pipeline', (text) => (Number(text) > 1 ? true : undefined)]],
]);
for (const [feature, { flags }] of Object.entries(UNASSESSED))
  for (const flag of flags) OPTIONS.set(flag, [feature as keyof typeof UNASSESSED, isSet]);

export const VARIABLES = new Map<string, Parser>([
  [HOLD_VARIABLE, ['deferredRelease', parseSwitch]],
  [`${HOLD_VARIABLE}_TIMEOUT`, ['holdSeconds', parseSeconds]],
  ['VLLM_USE_V1', ['prefixCache', among({ 1: true })]],
  ['MC_TRANSFER_TIMEOUT', ['transferTimeoutSeconds', parseSeconds]],
  ['SGLANG_MOONCAKE_MAX_TRANSFER_BATCH_INDICES', ['maxBatchIndices', parseWhole]],
]);

/** What only a running engine can say. */
const REPORTS = new Map<string, Parser>([
  ['context_len', ['contextTokens', parseTokens]],
  ['max_total_num_tokens', ['poolTokens', parseTokens]],
  ['max_req_input_len', ['limitTokens', parseTokens]],
  ['token_capacity', ['poolTokens', parseTokens]],
  ['token_capacity_swa', ['windowPoolTokens', parseTokens]],
  ['swa_layer_tokens', ['windowPoolTokens', parseTokens]],
  ['hybrid_ssm', ['stateSpace', isSet]],
  ['version', ['version', parseVersion]],
  // Not the engine's: a reader gives it on reaching the end of the engine's list of settings.
  [END_OF_FLAGS, ['allFlags', parseSwitch]],
]);

const IDENTIFIERS = new Map<string, keyof Identifiers>(
  Object.entries({ random_seed: 'seed', host: 'host', port: 'port', model_path: 'model', model: 'model' } as const),
);

const ALIASES = new Map(
  Object.entries({ decode_context_parallel_size: 'dcp_size', pipeline_parallel_size: 'pp_size' }),
);

export const isVariable = (name: string): boolean => VARIABLES.has(name);

/** The name of a flag or of a key in a file of options, if it is one that we read. Python takes any clear beginning. */
export function optionNamed(written: string, mayBeShort = false): string | undefined {
  const name = written.replaceAll('-', '_');
  if (OPTIONS.has(name) || IDENTIFIERS.has(name)) return name;
  const longer = [...OPTIONS.keys()].filter((known) => mayBeShort && name.length > 2 && known.startsWith(name));
  return ALIASES.get(name) ?? (longer.length === 1 ? longer[0] : undefined);
}

/** Of two with one name, the later counts. */
export function readArguments(all: Iterable<Argument>): { facts: Facts; identifiers: Identifiers } {
  const [facts, identifiers]: [Facts, Identifiers] = [{}, {}];
  for (const { name, text, line, source = name } of all) {
    const identifier = IDENTIFIERS.get(name);
    if (identifier && text && isSet(text)) identifiers[identifier] = sha256Hex(text);
    const [setting, parse] = OPTIONS.get(name) ?? VARIABLES.get(name) ?? REPORTS.get(name) ?? [];
    if (!setting || !parse) continue;
    // A feature whose value is hidden may be on.
    const isFeature = setting in UNASSESSED || setting === 'connector';
    const value = text === undefined ? isFeature || undefined : parse(text.trim());
    // The name is cut from the file, and a cut string keeps the whole of it in memory.
    const found = { line, source: structuredClone(source) };
    if (value !== undefined) Object.assign(facts, { [setting]: { ...found, value } });
    else if (!isFeature) delete facts[setting];
    const hideable = HIDEABLE.find((each) => each === setting);
    if (hideable && value === undefined && !/^(none|null)$/i.test(text ?? ''))
      facts[`${hideable}Hidden`] = { ...found, value: true };
    const side = name === 'kv_transfer_config' && text?.match(/kv_(producer|consumer)/)?.[1];
    if (side) facts.role = { ...found, value: side === 'producer' ? 'prefill' : 'decode' };
  }
  return { facts, identifiers };
}

export function readArgument(name: string, text: string | undefined, line: number, source = name): Facts {
  return readArguments([{ name, text, line, source }]).facts;
}

const MAX_PYTHON_CHARACTERS = 200_000;
const PYTHON_PARTS = /'(?:[^'\\]|\\.)*'?|"(?:[^"\\]|\\.)*"?|[()[\]{},]/g;

/** Splits `a=1, b='x')` or `'a': 1, 'b': 'x'}`. A value counts only once its end is seen, as logs get cut. */
export function* pythonArguments(text: string, line: number, isOfFlags = false): Iterable<Argument> {
  let [depth, start] = [0, 0];
  for (const { 0: part, index } of text.slice(0, MAX_PYTHON_CHARACTERS).matchAll(PYTHON_PARTS)) {
    if ('([{'.includes(part)) depth++;
    if (')]}'.includes(part)) depth--;
    if (depth > 0 || (depth === 0 && part !== ',')) continue;
    const [, name = '', value = ''] = text.slice(start, index).match(/^\s*['"]?(\w+)['"]?\s*[=:]\s*(.*)$/s) ?? [];
    if (name !== 'version') yield { name, text: value.trim().replace(/^(['"])(.*)\1$/, '$2'), line };
    if (depth < 0) break;
    start = index + 1;
  }
  if (isOfFlags) yield { name: END_OF_FLAGS, text: String(depth < 0), line };
}
