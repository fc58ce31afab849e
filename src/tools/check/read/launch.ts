// The words of one command, from a shell or a manifest, as the node that it would start.
import type { Engine, Facts, Observation } from '../facts';
import { type Argument, isVariable, optionNamed, readArgument, readArguments } from './arguments';

/** `text` is undefined where it depends on something that the file does not show. */
export interface Word {
  text: string | undefined;
  line: number;
}

export const LAUNCHERS: [Engine, RegExp][] = [
  ['sglang', /\b(sglang(_router)?\.launch_server|sglang\/launch_server\.py|dynamo\.sglang|sglang\s+serve)(?![\w.:])/],
  ['vllm', /\b(vllm\.entrypoints\.[\w.]*api_server|dynamo\.vllm|vllm\s+serve)(?![\w.:])/],
];
export const ROUTER =
  /\b(launch_router|mini_lb|launch_lb|sgl(ang)?-router|sgl-model-gateway|dynamo\.frontend)\b|(^|[\s/])smg(\s|:|$)/;

export const launches = (text: string): boolean => LAUNCHERS.some(([, pattern]) => pattern.test(text));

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

/** Where an engine's own arguments begin, if these words start one. */
export function launcherIn(words: readonly Word[]): { engine: Engine; start: number } | undefined {
  const single = (index: number): string => (/\s/.test(words[index]?.text ?? '') ? '' : (words[index]?.text ?? ''));
  for (const index of words.keys()) {
    const text = single(index) === 'serve' ? `${single(index - 1)} serve` : single(index);
    const [engine] = LAUNCHERS.find(([, pattern]) => pattern.test(text)) ?? [];
    if (engine) return { engine, start: index + 1 };
  }
  return undefined;
}

/** `mayHoldMore` is for a command that may have been cut short. */
export function readLaunch(
  words: readonly Word[],
  { engine, start }: { engine: Engine; start: number },
  environment: Facts,
  mayHoldMore = false,
): Observation {
  const [before, own] = [words.slice(0, start), words.slice(start)];
  const line = (before.at(-1) ?? own[0])?.line ?? 1;
  const flags: Argument[] = [];
  let isWhole = true;
  for (const [index, { text, line }] of own.entries()) {
    const [, written, attached] = text?.match(/^--([\w-]+)(?:\.[\w.-]+)?(?:=(.*))?$/s) ?? [];
    // What a variable holds may be further flags, unless it is plainly the value of one.
    if (text === undefined && !takesValue(own[index - 1])) isWhole = false;
    if (written === 'config' || /^(…|\.\.\.)|(…|\.\.\.)$/.test(text ?? '')) isWhole = false;
    const name = written && optionNamed(written, true);
    if (!name) continue;
    const next = own[index + 1];
    const isSwitch = /^(allow|enable|disable|is)_|_enable_/.test(name);
    const value = attached ?? (isSwitch ? 'true' : next?.text);
    flags.push({
      name,
      text: name === 'kv_transfer_config' ? 'true' : value,
      line,
      source: `--${name.replaceAll('_', '-')}`,
    });
  }
  const { facts, identifiers } = readArguments([...variablesIn(before), ...flags]);
  const named = new Set(flags.map(({ name }) => name));
  const hasModel = named.has('model') || named.has('model_path') || /^[^-]/.test(own[0]?.text ?? '-');
  return {
    engine,
    source: 'command',
    line,
    identifiers,
    facts: {
      ...(engine === 'sglang' && isWhole && !mayHoldMore && hasModel && defaults(named, line)),
      ...(engine === 'vllm' && !isWhole && { flagsHidden: { value: true, line, source: 'its command' } }),
      ...environment,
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

/** SGLang's own, for the flags that a whole command leaves out. */
function defaults(named: ReadonlySet<string>, line: number): Facts {
  const absent = Object.entries({
    disaggregation_mode: 'null',
    disaggregation_transfer_backend: 'mooncake',
    allow_auto_truncate: 'false',
  }).filter(([name]) => !named.has(name));
  const { facts } = readArguments(
    absent.map(([name, text]) => ({ name, text, line, source: `no --${name.replaceAll('_', '-')}` })),
  );
  return Object.fromEntries(Object.entries(facts).map(([name, fact]) => [name, { ...fact, inferred: true }]));
}
