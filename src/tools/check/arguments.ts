// SGLang's server arguments, in each way that they are written. Only the names listed here are ever read.
import { parseWhole } from '../../base/numbers';
import { type Facts, parseTokens, parseVersion, type Settings } from './node';

function among<const Value>(choices: Record<string, Value>): (text: string) => Value | undefined {
  return (text) => new Map(Object.entries(choices)).get(text.toLowerCase());
}

const parseSwitch = among({ true: true, 1: true, false: false, 0: false });

type Parser = { [Name in keyof Settings]: [Name, (text: string) => Settings[Name] | undefined] }[keyof Settings];

const PARSERS = new Map<string, Parser>([
  ['disaggregation_mode', ['role', among({ prefill: 'prefill', decode: 'decode', null: 'unified' })]],
  ['context_length', ['contextTokens', parseTokens]],
  ['context_len', ['contextTokens', parseTokens]],
  ['max_model_len', ['contextTokens', parseTokens]],
  ['max_total_num_tokens', ['poolTokens', parseTokens]],
  ['max_req_input_len', ['limitTokens', parseTokens]],
  ['max_total_tokens', ['maxPoolTokens', parseTokens]],
  ['page_size', ['pageTokens', parseTokens]],
  ['num_reserved_decode_tokens', ['reservedTokens', parseWhole]],
  ['version', ['version', parseVersion]],
  ['allow_auto_truncate', ['autoTruncate', parseSwitch]],
  ['disaggregation_enable_kv_checksum', ['checksum', among({ true: 'requested', false: 'off' })]],
  ['kv_canary', ['canary', among({ none: 'off', off: 'off', log: 'requested', raise: 'requested' })]],
  ['SGLANG_DISAGGREGATION_DEFERRED_DECODE_KV_RELEASE', ['deferredRelease', parseSwitch]],
]);

/** The fact that one argument gives, or none. `source` defaults to its name, which is then one of ours. */
export function readArgument(name: string, text: string, line: number, source = name): Facts {
  const [setting, parse] = PARSERS.get(name) ?? [];
  const value = parse?.(text.replace(/^(['"])(.*)\1$/, '$2'));
  return setting && value !== undefined ? { [setting]: { value, line, source } } : {};
}

const MAX_ARGUMENT_CHARACTERS = 200_000;
const PYTHON_PARTS = /'(?:[^'\\]|\\.)*'?|"(?:[^"\\]|\\.)*"?|[()[\]{},]/g;

/** Reads `a=1, b='x')` or `'a': 1, 'b': 'x'}`. A value counts only once its end is seen, as logs get cut. */
export function readPythonArguments(text: string, line: number): Facts {
  const facts: Facts = {};
  let [depth, start] = [0, 0];
  for (const { 0: part, index } of text.slice(0, MAX_ARGUMENT_CHARACTERS).matchAll(PYTHON_PARTS)) {
    if ('([{'.includes(part)) depth++;
    if (')]}'.includes(part)) depth--;
    if (depth > 0 || (depth === 0 && part !== ',')) continue;
    const [, name = '', value = ''] = text.slice(start, index).match(/^\s*['"]?(\w+)['"]?\s*[=:]\s*(.*)$/s) ?? [];
    if (name !== 'version') Object.assign(facts, readArgument(name, value.trim(), line));
    if (depth < 0) break;
    start = index + 1;
  }
  return facts;
}

/** A launch command's lines, each with its number. They may be a shell's, or a list in a manifest. */
export function readCommand(lines: readonly { text: string; line: number }[]): Facts {
  const words = lines.flatMap(({ text, line }) =>
    (text.slice(0, MAX_ARGUMENT_CHARACTERS).match(/(?:'[^']*'|"[^"]*"|[^\s\\'",[\]]|,(?=\d))+/g) ?? [])
      .filter((word) => word !== '-')
      .map((word) => ({ word: word.replace(/^(['"])(\S*)\1$/, '$2'), line })),
  );
  const facts: Facts = {};
  for (const [index, { word, line }] of words.entries()) {
    const [, flag, name = '', attached] = word.match(/^(--)?([\w-]+)(?:=(.*))?$/) ?? [];
    const next = words[index + 1]?.word;
    const value = attached ?? (next === undefined || !/^[\w'"$]/.test(next) ? 'true' : next);
    if (flag && name !== 'version')
      Object.assign(facts, readArgument(name.replaceAll('-', '_'), value, line, flag + name));
    else if (attached && name.startsWith('SGLANG_')) Object.assign(facts, readArgument(name, attached, line));
  }
  const hasOptions = words.some(({ word }) => word.startsWith('--model'));
  // A variable, a file of options or a cut can each hide the mode. `ps`, known by its numbers in front, cuts lines.
  const mayHoldMore =
    lines.at(-1)?.text.trimEnd().endsWith('\\') ||
    words.some(({ word }) => /[$`…]|\.\.\.|^--config/.test(word)) ||
    /^\S+\s+\d+\s/.test(lines[0]?.text ?? '');
  if (!hasOptions || mayHoldMore) return facts;
  const line = lines[0]?.line ?? null;
  return { role: { value: 'unified', line, source: 'no --disaggregation-mode', inferred: true }, ...facts };
}
