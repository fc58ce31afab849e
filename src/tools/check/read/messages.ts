// The engines' own messages, each found wherever it stands on a line.
import { required } from '../../../base/required';
import { ALARMS, type Engine, type Facts, type Identifiers, parseTokens, type Settings } from '../facts';
import { pythonArguments, readArgument, readArguments } from './arguments';
import { isQuoted, type Origin, originOf } from './prefix';

interface MessageFields {
  facts?: Facts;
  identifiers?: Identifiers;
  /** A start-up's first line, or SGLang's summary, which is trusted over the rest. */
  kind?: 'banner' | 'arguments' | 'loading' | 'summary' | 'router';
  /** One rank's own copy of the pool. */
  allocated?: Facts['poolTokens'];
  /** vLLM's older versions count blocks, and do not log their size. */
  blocks?: Facts['poolTokens'];
  rejected?: { id: string | null; promptTokens: number };
  alarm?: string;
  /** Its context was the last thing on the line. */
  mayBeCut?: boolean;
}

export interface Message extends MessageFields, Origin {
  engine: Engine;
  line: number;
}

/** Is given the pattern's groups. */
type Read = (groups: string[], line: number, prefix: string) => MessageFields | undefined;

function size(name: string, text: string | undefined, line: number, source: string): Facts {
  const value = parseTokens(text ?? '');
  return value === undefined ? {} : { [name]: { value, line, source } };
}

/** For a pattern whose groups are sizes. Each is named here, in order, with its source. */
const sizes =
  (sources: Partial<Record<keyof Settings, string>>): Read =>
  (groups, line) => {
    const found = Object.entries(sources).map(([name, source], index) => size(name, groups[index], line, source));
    return { facts: Object.assign({}, ...found) };
  };

/** For a message that settles a setting just by being there. */
function shows<Name extends keyof Settings>(name: Name, value: Settings[Name], source: string): Read {
  return (_, line) => ({ facts: { [name]: { value, line, source } } });
}

function summary([text = '']: string[], line: number): MessageFields {
  const { facts } = readArguments(pythonArguments(text.replace(/(context_len=\d+)\W*$/, '$1,'), line));
  return { kind: 'summary', facts, mayBeCut: /context_len=\d+\s*$/.test(text) };
}

const rejection: Read = ([tokens, limit, rest = ''], line, prefix) => ({
  facts: size('limitTokens', limit, line, 'the maximum allowed length'),
  // The HTTP server repeats what the scheduler has logged.
  ...(!/Error: $/.test(prefix) && {
    rejected: { promptTokens: Number(tokens), id: rest.match(/rid=['"]([\w.:-]{1,128})['"]/)?.[1] ?? null },
  }),
});

const installed: Read = ([version], line, prefix) =>
  // Other lines name a version that is needed, or that is being fetched.
  /(^|[|\]:)Z] )\s*$/.test(prefix)
    ? { kind: 'banner', facts: readArgument('version', version, line, 'the installed sglang') }
    : undefined;

const concurrency = ([context, times]: string[], line: number): Facts => ({
  ...size('contextTokens', context, line, 'Maximum concurrency'),
  ...(times && { concurrency: { value: Number(times), line, source: 'Maximum concurrency' } }),
});

const treeCache: Read = ([kind, rest = ''], line) => {
  const source = 'Tree cache initialized';
  const shown = (name: string, pattern: RegExp): Facts =>
    pattern.test(`${kind} ${rest}`) ? readArgument(name, 'true', line, source) : {};
  return {
    facts: {
      ...(kind && { prefixCache: { value: kind.includes('Radix'), line, source } }),
      ...readArgument('hybrid_ssm', rest.match(/hybrid_ssm=(True)/)?.[1] ?? 'False', line),
      ...shown('enable_hierarchical_cache', /^Hi|(hierarchical|hicache_attached)=True/),
      ...shown('enable_lmcache', /^LMC/),
      ...shown('enable_flexkv', /^FlexKV/),
    },
  };
};

const storage: Read = (_, line) => {
  const fact = { value: true, line, source: 'its storage backend' };
  return { facts: { hierarchicalCache: fact, cacheStorage: fact } };
};

const vllmEngine: Read = ([version, rest = ''], line) => ({
  facts: {
    ...readArgument('version', version, line),
    ...size('contextTokens', rest.match(/max_seq_len=(\d+),/)?.[1], line, 'max_seq_len'),
    ...readArgument('enable_prefix_caching', rest.match(/enable_prefix_caching=(\w+)/)?.[1], line),
  },
});

const allocated: Read = ([tokens], line) => ({ allocated: size('poolTokens', tokens, line, '#tokens').poolTokens });
const blocks: Read = ([count], line) => ({ blocks: size('poolTokens', count, line, '').poolTokens });
const banner: Read = ([version], line) => ({ kind: 'banner', facts: readArgument('version', version, line) });
const flags: Read = ([text = ''], line) => ({ kind: 'arguments', ...readArguments(pythonArguments(text, line, true)) });

const SGLANG: [RegExp, Read][] = [
  [/server_args=(?:\w*ServerArgs\(|\{)(.*)/, flags],
  [/(?<![\w.])(max_total_num_tokens=\d*(?:,?\s*$|, *(?:chunk|max_|context).*))/, summary],
  [/KV Cache is allocated(?:.{0,80}?#tokens: (\d+),)?/, allocated],
  [/Use sliding window memory pool(?:.*swa_layer_tokens=(\d+))?/, sizes({ windowPoolTokens: 'swa_layer_tokens' })],
  [/Input length \((\d+) tokens\) exceeds the maximum allowed length \((\d+) tokens\)(.*)/, rejection],
  [/Tree cache initialized: source=registered/, shows('externalCache', true, 'Tree cache initialized')],
  [/Tree cache initialized(?:.*impl=(\w+) (.*))?/, treeCache],
  [
    /Allocating (?:[\d.]+ GB host memory for|.{0,40}hierarchical KV host pool)/,
    shows('hierarchicalCache', true, 'its host memory'),
  ],
  [
    /Creating (?:dynamic )?storage backend '|(?:Attached HiCache|Created HiCacheFile) storage|store setup successfully/,
    storage,
  ],
  [/install_canary:/, shows('canary', 'active', 'install_canary')],
  [new RegExp(`(${Object.keys(ALARMS).join('|')})`), ([kind]) => ({ alarm: structuredClone(kind) })],
  [
    /KV pool holds (\d+) tokens, fewer than --context-length (\d+)\./,
    sizes({ poolTokens: 'KV pool holds', contextTokens: 'its warning' }),
  ],
  // Only a disaggregated worker has these queues.
  [/Prefill batch[.,].*#(?:inflight|(?:un)?bootstrap\w*)-req/, shows('role', 'prefill', 'its queues')],
  [/Decode batch[.,].*#(?:prealloc|transfer)-req/, shows('role', 'decode', 'its queues')],
  // These say only that a node is there, which is enough to ask about it.
  [/Load weight begin/, () => ({ kind: 'loading' })],
  [/Memory pool end|Load weight end|(?:Prefill|Decode) batch[.,]|server_args=(?:S\w*)?$/, () => ({})],
  [/\bsglang(?:==|:? +|\t)(\d\S*)\s*$/, installed],
  [/\bSGLang [Vv]ersion:? (\S+)\s*$/, installed],
  [/\b(?:smg|sglang_router\w*|sgl_model_gateway)::|Starting router on /, () => ({ kind: 'router' })],
];

const VLLM: [RegExp, Read][] = [
  [/(?:vLLM (?:API server version|Version)|▀ +version) (\S+)/, banner],
  [/(?:non-default args: \{|args: Namespace\()(.*)/, flags],
  [/Initializing an? (?:V\d )?LLM engine \(([^\s)]+)\)(.*)/, vllmEngine],
  [
    /(?:[CGTX]PU|GPU \+ host) KV cache size: (?:([\d,]+) tokens)?(?:, Maximum concurrency for ([\d,]+) tokens per request: (?:([\d.]+)x)?)?/,
    ([pool, ...more], line) => ({
      facts: { ...size('poolTokens', pool, line, 'GPU KV cache size'), ...concurrency(more, line) },
    }),
  ],
  [
    /Maximum concurrency for ([\d,]+) tokens per request(?:: ([\d.]+)x)?/,
    (groups, line) => ({ facts: concurrency(groups, line) }),
  ],
  [/# (?:GPU|cuda|CUDA) blocks: (\d+),/, blocks],
  [
    /The model's max seq len \((\d+)\) is larger than the maximum number of tokens that can be stored in KV cache \((\d+)\)/,
    sizes({ contextTokens: 'max seq len', poolTokens: 'its error' }),
  ],
  [
    /Creating v1 connector|\b(?:Nixl|P2pNccl|Mooncake|MoRIIO)Connector\b|Initializing NIXL (?:wrapper|worker|Scheduler)/,
    shows('connector', true, 'its KV connector'),
  ],
];

const MESSAGES = [...SGLANG, ...VLLM];
/** Most of a log is other things, and one search passes over them. */
const ANY_MESSAGE = new RegExp(MESSAGES.map(([pattern], index) => `(?<m${index}>${pattern.source})`).join('|'));
const MAX_PREFIX_CHARACTERS = 2_000;

/** The first message on the line, unless the line only quotes it. */
export function messageIn(text: string, line: number): Message | undefined {
  const { groups, index = 0 } = ANY_MESSAGE.exec(text) ?? {};
  if (!groups) return undefined;
  // A progress bar redraws its line many times before the next message.
  const prefix = text.slice(0, index).replace(/\r.*\r/s, '\r');
  if (prefix.length > MAX_PREFIX_CHARACTERS || isQuoted(prefix)) return undefined;
  const row = MESSAGES.findIndex((_, each) => groups[`m${each}`] !== undefined);
  const [pattern, read] = required(MESSAGES[row], 'message');
  const said = read(pattern.exec(text.slice(index))?.slice(1) ?? [], line, prefix);
  return said && { ...said, ...originOf(prefix), engine: row < SGLANG.length ? 'sglang' : 'vllm', line };
}
