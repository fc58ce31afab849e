// The words of one command, from a shell or a manifest, as the node that it would start.
import type { Engine, Facts, Observation } from '../facts';
import { type Argument, END_OF_FLAGS, isVariable, optionNamed, readArgument, readArguments } from './arguments';

/** `text` is undefined where it depends on something that the file does not show. */
export interface Word {
  text: string | undefined;
  line: number;
}

const LAUNCHERS: [Engine, RegExp][] = [
  ['sglang', /\b(sglang(_router)?\.launch_server|sglang\/launch_server\.py|dynamo\.sglang|sglang\s+serve)(?![\w.:])/],
  ['vllm', /\b(vllm\.entrypoints\.[\w.]*api_server|dynamo\.vllm|vllm\s+serve)(?![\w.:])/],
];
export const ROUTER =
  /\b(launch_router|mini_lb|launch_lb|sgl(ang)?-router|sgl-model-gateway|dynamo\.frontend)\b|(^|[\s/])smg(\s|:|$)/;

export const LAUNCH = new RegExp(LAUNCHERS.map(([, pattern]) => pattern.source).join('|'));
export const launches = (text: string): boolean => LAUNCH.test(text);

/** Dynamo's and NVIDIA's images have numbers of their own, and so may a private one that is not in SGLang's range. */
const IMAGE_VERSION =
  /(?:(?:^|\/)lmsysorg\/sglang:v?|(?:^|\/)sglang:v?(?=0\.[45]\.)|(?:^|\/)vllm-openai:v)(\d+\.\d+\.\d+(?:\.?(?:post|rc|dev)\d+)*)/;

export function versionOfImage({ text = '', line }: Word): Facts {
  return readArgument('version', text.match(IMAGE_VERSION)?.[1], line, 'the image’s tag');
}

export function variablesIn(words: readonly Word[]): Argument[] {
  return words.flatMap(({ text: word = '', line }) => {
    const [, name = '', text] = word.match(/^(?:--env=)?(\w+)=(.*)$/s) ?? [];
    return isVariable(name) ? [{ name, text, line }] : [];
  });
}

/** `start` is where the engine's own arguments begin. */
type Launcher = { engine: Engine | null; start: number };

export function launcherIn(words: readonly Word[]): Launcher | undefined {
  const single = (index: number): string => (/\s/.test(words[index]?.text ?? '') ? '' : (words[index]?.text ?? ''));
  for (const index of words.keys()) {
    const text = single(index) === 'serve' ? `${single(index - 1)} serve` : single(index);
    const [engine] = LAUNCHERS.find(([, pattern]) => pattern.test(text)) ?? [];
    if (engine) return { engine, start: index + 1 };
  }
  return undefined;
}

/** A program that we do not know, with an engine's flags for a handoff. It may add flags of its own. */
export function wrapperIn(words: readonly Word[]): Launcher | undefined {
  const has = (pattern: RegExp): boolean => words.some(({ text = '' }) => pattern.test(text));
  if (!has(/^--(disaggregation[-_]mode|kv[-_]transfer[-_]config)/)) return undefined;
  const start = words.findIndex(({ text = '' }) => optionNamed(text.match(/^--([^=.]*)/)?.[1] ?? ''));
  const isSglang = has(/sglang|^--(context[-_]length|disaggregation[-_]transfer[-_]backend)/);
  return { engine: has(/^--kv[-_]transfer[-_]config|vllm/) ? 'vllm' : isSglang ? 'sglang' : null, start };
}

/** Programs that start a command as it is written. Any other may add flags or variables. */
const PASSES_ON =
  /(^|\/)(python[\d.]*|sglang|vllm|exec|env|nohup|setsid|sudo|time|timeout|stdbuf|numactl|taskset|tini|uv|docker|podman|srun|ssh|CMD|ENTRYPOINT)$|^[$+>]+$/;
/** Outside these folders, a program may belong to another installation than the image's. */
export const ELSEWHERE = /^(?!\/(usr|opt|venv)\/).*\/(python[\d.]*|sglang|vllm|activate)$|\/launch_server\.py$/;

/** What the words in front of the engine's own leave in doubt. */
function doubtsBefore(before: readonly Word[], line: number): Facts {
  const texts = before.map(({ text }) => text).filter((text) => !/^\w+=/.test(text ?? ''));
  const isPlain = texts.length === 0 || [PASSES_ON, LAUNCH].some((pattern) => pattern.test(texts[0] ?? ''));
  const isWrapped = !isPlain || (texts[0] === 'env' && texts.includes(undefined));
  const doubt = { value: true, line, source: 'its command' };
  return {
    ...(isWrapped && { allFlags: { ...doubt, value: false } }),
    ...((isWrapped || texts.some((text) => /^--env-file/.test(text ?? ''))) && { variablesHidden: doubt }),
    ...(texts.some((text) => ELSEWHERE.test(text ?? '')) && { versionInDoubt: doubt }),
  };
}

/** `mayHoldMore` is for a command that may have been cut short. */
export function readLaunch(
  words: readonly Word[],
  { engine, start }: Launcher,
  environment: Facts,
  mayHoldMore = false,
): Observation {
  const [before, own] = [words.slice(0, start), words.slice(start)];
  const line = (before.at(-1) ?? own[0])?.line ?? 1;
  const flags: Argument[] = [];
  const doubts = doubtsBefore(before, line);
  // Dynamo gives vLLM a KV connector of its own accord.
  let isWhole = !mayHoldMore && !doubts.allFlags && before.at(-1)?.text !== 'dynamo.vllm';
  for (const [index, { text, line }] of own.entries()) {
    const [, written, attached] = text?.match(/^--([\w-]+)(?:\.[\w.-]+)?(?:=(.*))?$/s) ?? [];
    // What a variable holds may be further flags, unless it is plainly the value of one.
    if (text === undefined && !takesValue(own[index - 1])) isWhole = false;
    if (/^(…|\.\.\.)|(…|\.\.\.)$/.test(text ?? '')) isWhole = false;
    const name = written && optionNamed(written, true);
    if (!name) continue;
    const isSwitch = /^(allow|enable|disable|is)_|_enable_/.test(name);
    flags.push({ name, text: attached ?? (isSwitch ? 'true' : own[index + 1]?.text), line, source: flagOf(name) });
  }
  const { facts, identifiers } = readArguments([...variablesIn(before), ...flags]);
  const named = new Set(flags.map(({ name }) => name));
  const hasOptionsFile = own.some(({ text = '' }) => /^--config(=|$)/.test(text));
  const hasModel = named.has('model') || named.has('model_path') || /^[^-]/.test(own[0]?.text ?? '-');
  return {
    engine,
    source: 'command',
    line,
    identifiers,
    facts: {
      ...(engine === 'sglang' && isWhole && hasModel && !hasOptionsFile && defaults(named, line)),
      ...readArgument(END_OF_FLAGS, String(isWhole && (hasModel || hasOptionsFile)), line),
      ...(hasOptionsFile && { optionsFile: { value: true, line, source: '--config' } }),
      ...environment,
      ...doubts,
      ...Object.assign({}, ...before.map(versionOfImage)),
      ...facts,
    },
  };
}

function takesValue(word: Word | undefined): boolean {
  return /^--(model|served|host|port|api-key|dist|nnodes|node-rank|tp|dp|ep|mem-)|^--.*-(size|path|port|device|length|tokens|mode|backend)$/.test(
    word?.text ?? '',
  );
}

const flagOf = (name: string): string => `--${name.replaceAll('_', '-')}`;

/** SGLang's own, for the flags that a whole command leaves out. */
function defaults(named: ReadonlySet<string>, line: number): Facts {
  const absent = <Value>(name: string, value: Value) =>
    !named.has(name) && { line, source: `no ${flagOf(name)}`, value, inferred: true };
  const facts = {
    role: absent('disaggregation_mode', 'unified'),
    transferBackend: absent('disaggregation_transfer_backend', 'mooncake'),
    autoTruncate: absent('allow_auto_truncate', false),
  };
  return Object.fromEntries(Object.entries(facts).filter(([, fact]) => fact));
}
