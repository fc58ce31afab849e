// The engines' own messages, each found wherever it stands on a line.
import {
  ALARMS,
  type Alarm,
  type Engine,
  type Facts,
  type Identifiers,
  parseTokens,
  type RejectedRequest,
  type Settings,
} from '../facts';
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
  rejected?: Pick<RejectedRequest, 'id' | 'promptTokens'>;
  alarm?: Alarm['kind'];
  /** Its context was the last thing on the line. */
  mayBeCut?: boolean;
}

export interface Message extends MessageFields, Origin {
  engine: Engine;
  line: number;
}

/** Is given the pattern's groups. */
type Read = (groups: string[], line: number, prefix: string) => MessageFields | undefined;

function size(name: keyof Settings, text: string | undefined, line: number, source: string): Facts {
  const value = parseTokens(text ?? '');
  return value === undefined ? {} : { [name]: { value, line, source } };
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

const role = (mode: string, line: number) => ({ facts: readArgument('disaggregation_mode', mode, line, 'its queues') });

const installed: Read = ([version], line, prefix) =>
  // Other lines name a version that is needed, or that is being fetched.
  /(^|[|\]:)Z] )\s*$/.test(prefix)
    ? { kind: 'banner', facts: readArgument('version', version, line, 'the installed sglang') }
    : undefined;

const concurrency: Read = ([context, times], line) => ({
  facts: {
    ...size('contextTokens', context, line, 'Maximum concurrency'),
    ...(times && { concurrency: { value: Number(times), line, source: 'Maximum concurrency' } }),
  },
});

const flags: Read = ([text = ''], line) => ({ kind: 'arguments', ...readArguments(pythonArguments(text, line, true)) });

const MESSAGES: [Engine, RegExp, Read][] = [
  ['sglang', /server_args=(?:\w*ServerArgs\(|\{)(.*)/, flags],
  ['sglang', /(?<![\w.])(max_total_num_tokens=\d*(?:,?\s*$|, *(?:chunk|max_|context).*))/, summary],
  [
    'sglang',
    /KV Cache is allocated(?:.{0,80}?#tokens: (\d+),)?/,
    ([tokens], line) => ({ allocated: size('poolTokens', tokens, line, '#tokens').poolTokens }),
  ],
  [
    'sglang',
    /Use sliding window memory pool(?:.*swa_layer_tokens=(\d+))?/,
    ([tokens], line) => ({ facts: readArgument('swa_layer_tokens', tokens, line) }),
  ],
  ['sglang', /Input length \((\d+) tokens\) exceeds the maximum allowed length \((\d+) tokens\)(.*)/, rejection],
  [
    'sglang',
    /Tree cache initialized(?:.*impl=(\w+) (?:.*hybrid_ssm=(True))?)?/,
    ([kind, hybrid = 'False'], line) => ({
      facts: {
        ...(kind && { prefixCache: { value: kind.includes('Radix'), line, source: 'Tree cache initialized' } }),
        ...readArgument('hybrid_ssm', hybrid, line),
      },
    }),
  ],
  [
    'sglang',
    /install_canary:/,
    (_, line) => ({ facts: { canary: { value: 'active', line, source: 'install_canary' } } }),
  ],
  ['sglang', new RegExp(`(${ALARMS.join('|')})`), ([found]) => ({ alarm: ALARMS.find((kind) => kind === found) })],
  [
    'sglang',
    /KV pool holds (\d+) tokens, fewer than --context-length (\d+)\./,
    ([pool, context], line) => ({
      facts: {
        ...size('poolTokens', pool, line, 'KV pool holds'),
        ...size('contextTokens', context, line, 'its warning'),
      },
    }),
  ],
  // Only a disaggregated worker has these queues.
  ['sglang', /Prefill batch[.,].*#(?:inflight|(?:un)?bootstrap\w*)-req/, (_, line) => role('prefill', line)],
  ['sglang', /Decode batch[.,].*#(?:prealloc|transfer)-req/, (_, line) => role('decode', line)],
  // These say only that a node is there, which is enough to ask about it.
  ['sglang', /Load weight begin/, () => ({ kind: 'loading' })],
  ['sglang', /Memory pool end|Load weight end|(?:Prefill|Decode) batch[.,]|server_args=(?:S\w*)?$/, () => ({})],
  ['sglang', /\bsglang(?:==|:? +|\t)(\d\S*)\s*$/, installed],
  ['sglang', /\bSGLang [Vv]ersion:? (\S+)\s*$/, installed],
  ['sglang', /\b(?:smg|sglang_router\w*|sgl_model_gateway)::|Starting router on /, () => ({ kind: 'router' })],
  [
    'vllm',
    /(?:vLLM (?:API server version|Version)|▀ +version) (\S+)/,
    ([version], line) => ({ kind: 'banner', facts: readArgument('version', version, line) }),
  ],
  ['vllm', /(?:non-default args: \{|args: Namespace\()(.*)/, flags],
  [
    'vllm',
    /Initializing an? (?:V\d )?LLM engine \(([^\s)]+)\)(.*)/,
    ([version, rest = ''], line) => ({
      facts: {
        ...readArgument('version', version, line),
        ...size('contextTokens', rest.match(/max_seq_len=(\d+),/)?.[1], line, 'max_seq_len'),
        ...readArgument('enable_prefix_caching', rest.match(/enable_prefix_caching=(\w+)/)?.[1], line),
      },
    }),
  ],
  [
    'vllm',
    /(?:[CGTX]PU|GPU \+ host) KV cache size: (?:([\d,]+) tokens)?(?:, Maximum concurrency for ([\d,]+) tokens per request: (?:([\d.]+)x)?)?/,
    ([pool, ...more], line, prefix) => ({
      facts: { ...size('poolTokens', pool, line, 'GPU KV cache size'), ...concurrency(more, line, prefix)?.facts },
    }),
  ],
  ['vllm', /Maximum concurrency for ([\d,]+) tokens per request(?:: ([\d.]+)x)?/, concurrency],
  [
    'vllm',
    /# (?:GPU|cuda|CUDA) blocks: (\d+),/,
    ([count], line) => ({ blocks: size('poolTokens', count, line, '').poolTokens }),
  ],
  [
    'vllm',
    /The model's max seq len \((\d+)\) is larger than the maximum number of tokens that can be stored in KV cache \((\d+)\)/,
    ([context, pool], line) => ({
      facts: { ...size('contextTokens', context, line, 'max seq len'), ...size('poolTokens', pool, line, 'its error') },
    }),
  ],
  [
    'vllm',
    /Creating v1 connector|\b(?:Nixl|P2pNccl|Mooncake|MoRIIO)Connector\b|Initializing NIXL (?:wrapper|worker|Scheduler)/,
    (_, line) => ({ facts: { connector: { value: true, line, source: 'its KV connector' } } }),
  ],
];

/** Most of a log is other things, and one search passes over them. */
const ANY_MESSAGE = new RegExp(MESSAGES.map(([, pattern], index) => `(?<m${index}>${pattern.source})`).join('|'));
const MAX_PREFIX_CHARACTERS = 2_000;

/** The first message on the line, unless the line only quotes it. */
export function messageIn(text: string, line: number): Message | undefined {
  const { groups, index = 0 } = ANY_MESSAGE.exec(text) ?? {};
  if (!groups) return undefined;
  // A progress bar redraws its line many times before the next message.
  const prefix = text.slice(0, index).replace(/\r.*\r/s, '\r');
  if (prefix.length > MAX_PREFIX_CHARACTERS || isQuoted(prefix)) return undefined;
  const [engine, pattern, read] = MESSAGES.find((_, row) => groups[`m${row}`] !== undefined) ?? [];
  const said = pattern && read?.(pattern.exec(text.slice(index))?.slice(1) ?? [], line, prefix);
  return engine && said && { ...said, ...originOf(prefix), engine, line };
}
