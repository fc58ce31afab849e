// Follows a shell script far enough to see what it starts. Nothing is run, and what depends on the outside is unknown.
import { type Assignment, type Command, forEachChild, parse, type SyntaxNode, type WordPart } from 'unbash';
import { countLines } from '../../../base/json-objects';
import type { Facts, Observation } from '../facts';
import { isVariable, readArgument, readArguments } from './arguments';
import {
  ELSEWHERE,
  launcherIn,
  launches,
  ROUTER,
  readLaunch,
  variablesIn,
  versionOfImage,
  type Word,
  wrapperIn,
} from './launch';

type ShellWord = NonNullable<Command['name']>;
type LineAt = (position: number, text: string) => number;

/** Stands in a value for a part of it that is unknown. */
export const UNKNOWN = '\u0001';
/** Between the words that one expansion becomes. */
const BREAK = '\u0002';
/** A shell would take its brackets for redirections, and lose the flags after it. */
const PLACEHOLDER = /(?<![<\w])<[a-z][\w .:/-]*[\w]>/gi;
const MAX_DEPTH = 4;
const MAX_VALUE_CHARACTERS = 100_000;
/** These name a program without starting it. */
const ONLY_MENTIONS = /^(echo|printf|p?grep|pkill|killall|pip3?|uv pip)$/;
/** These change neither the engine's code nor its variables. Any other command may replace the code. */
const HARMLESS =
  /^(cd|set|ulimit|umask|mkdir|rm|chmod|sleep|wait|trap|exit|true|:|\[|test|cat|tee|ls|cut|awk|tr|head|date|hostname|ip|nc|curl|getent|nvidia-smi|hf|huggingface-cli|echo|printf|p?grep|pkill|killall)$/;
/** These set variables of the shell itself, from what the file does not show. */
const SETS_VARIABLES = /^(source|\.|eval|read|mapfile|readarray)$/;
const DECLARES = /^(export|declare|local|readonly|typeset|ENV|ARG)$/;
const IN_SEQUENCE = ['Script', 'Statement', 'Command', 'Pipeline', 'AndOr'];

export function linesFrom(source: string, firstLine: number): LineAt {
  return (position) => firstLine + countLines(source, 0, position);
}

export class Shell {
  readonly observations: Observation[] = [];
  hasRouter = false;
  /** What its variables say to any engine that it starts from now on. */
  environment: Facts = {};
  private readonly variables = new Map<string, string>();
  /** Launch commands that were put in a variable, and not yet seen to run. */
  private readonly stored = new Map<string, number>();
  /** Variables that were set only in a branch, so that a default may still apply. */
  private readonly maybeUnset = new Set<string>();
  private depth = 0;

  set(name: string, value: string, line: number, isConditional = false): void {
    const known = this.variables.get(name);
    const isUnsettled = isConditional && known !== undefined && known !== value;
    const text = isUnsettled || value.length > MAX_VALUE_CHARACTERS ? UNKNOWN : value;
    this.variables.set(name, text);
    if (!isConditional) this.maybeUnset.delete(name);
    else if (known === undefined) this.maybeUnset.add(name);
    if (launches(value)) this.stored.set(name, line);
    if (name === 'BASH_ENV') this.doubt('variablesHidden', line, name);
    if (name === 'PYTHONPATH') this.doubt('versionInDoubt', line, name);
    if (isVariable(name)) Object.assign(this.environment, readArgument(name, text, line));
  }

  doubt(setting: 'variablesHidden' | 'versionInDoubt', line: number, source: string): void {
    this.environment[setting] = { value: true, line, source };
  }

  read(written: string, lineAt: LineAt, mayHoldMore = false): void {
    if (this.depth === MAX_DEPTH) return;
    this.depth++;
    const source = written.replace(PLACEHOLDER, (found) => '$_'.padEnd(found.length));
    const script = parse(source);
    const isCut = mayHoldMore || Boolean(script.errors?.length) || source.trimEnd().endsWith('\\');
    const visit = (node: SyntaxNode, isConditional: boolean): void => {
      if (node.type === 'Command') this.command(node, lineAt, isConditional, isCut);
      else if (node.type === 'For') this.set(node.name.value, UNKNOWN, lineAt(node.pos, ''));
      if (node.type === 'HereDocBody') this.read(node.text, linesFrom(node.text, lineAt(node.pos, '')));
      else forEachChild(node, (child) => visit(child, isConditional || !IN_SEQUENCE.includes(node.type)));
    };
    visit(script, false);
    this.depth--;
  }

  /** The words of a command that is written as one string, as Compose allows. */
  split(source: string, lineAt: LineAt): Word[] {
    const words: Word[] = [];
    const visit = (node: SyntaxNode): void => {
      if (node.type === 'Word' || node.type === 'Assignment') words.push(...this.wordsOf(node, lineAt));
      else forEachChild(node, visit);
    };
    visit(parse(source));
    return words;
  }

  /** Reads one command. A word may be a script in its own right, as after `bash -c` or `ssh`. */
  run(given: readonly Word[], mayHoldMore = false): void {
    const words = given.flatMap(withUnknownsApart);
    const known = launcherIn(words);
    const launcher = known ?? wrapperIn(words);
    if (launcher) {
      this.observations.push(readLaunch(words, launcher, this.environment, mayHoldMore || !known));
      return;
    }
    this.hasRouter ||= words.some(({ text = '' }) => ROUTER.test(text));
    const outer = this.environment;
    const around = Object.assign({}, ...words.map(versionOfImage), readArguments(variablesIn(words)).facts);
    for (const { text = '', line } of given.filter(({ text = '' }) => launches(text))) {
      this.environment = { ...outer, ...around };
      this.read(text, linesFrom(text, line), mayHoldMore);
    }
    this.environment = outer;
  }

  /** Whatever ran a stored command may have added to it. */
  finish(): void {
    for (const [name, line] of [...this.stored])
      this.read((this.variables.get(name) ?? '').replaceAll(BREAK, ' '), () => line, true);
    this.stored.clear();
  }

  private command(command: Command, lineAt: LineAt, isConditional: boolean, isCut: boolean): void {
    const name = command.name?.value;
    const assigned = command.prefix.filter((part) => part.type === 'Assignment');
    if (name === undefined || DECLARES.test(name)) {
      for (const part of [...assigned, ...command.args]) {
        const [, variable, value = ''] = this.valueOf(part).match(/^(\w+)=(.*)$/s) ?? [];
        if (variable) this.set(variable, value, lineAt(part.pos, part.text), isConditional);
        else if (this.valueOf(part).includes(UNKNOWN)) this.forgetVariables(lineAt(part.pos, part.text));
      }
      return;
    }
    const line = lineAt(command.pos, '');
    const parts = [...assigned, ...(command.name ? [command.name] : []), ...command.args];
    const words = parts.flatMap((part) => this.wordsOf(part, lineAt));
    const texts = words.map(({ text = '' }) => text);
    const isStart = launches(texts.join(' ')) || texts.some((text) => ROUTER.test(text));
    const activated = /^(source|\.)$/.test(name) && texts[1]?.endsWith('/activate') ? texts[1] : undefined;
    const isHarmless = isStart || HARMLESS.test(name) || (activated && !ELSEWHERE.test(activated));
    if (/\bpip3? +install\b/.test(texts.join(' '))) this.install(words);
    else if (!isHarmless) this.doubt('versionInDoubt', line, 'an earlier command');
    if (SETS_VARIABLES.test(name) && !isStart && !activated) this.forgetVariables(line);
    if (!ONLY_MENTIONS.test(name)) this.run(words, isCut);
  }

  private forgetVariables(line: number): void {
    this.doubt('variablesHidden', line, 'the script');
    for (const name of this.variables.keys()) if (!this.stored.has(name)) this.variables.set(name, UNKNOWN);
  }

  /** What is installed replaces what the image had. A folder, a wheel or a list of packages may be any version. */
  private install(words: readonly Word[]): void {
    for (const { text = '', line } of words.slice(1)) {
      if (/^(-r|-e|\.)$|\/|\.whl$/.test(text) || text.includes(UNKNOWN))
        this.doubt('versionInDoubt', line, 'pip install');
      const [isEngine, version] = text.match(/^sglang(?:\[.*\])?(?:==(.*)|[<>~@ ].*)?$/) ?? [];
      if (!isEngine) continue;
      delete this.environment.version;
      Object.assign(this.environment, readArgument('version', version, line, 'pip install'));
    }
  }

  private wordsOf(part: ShellWord | Assignment, lineAt: LineAt): Word[] {
    const line = lineAt(part.pos, part.text);
    return this.valueOf(part)
      .split(BREAK)
      .filter((text) => text !== '')
      .map((text) => ({ text, line }));
  }

  private valueOf(part: ShellWord | Assignment, isQuoted = false): string {
    if (part.type === 'Word') return part.parts?.map((each) => this.expand(each, isQuoted)).join('') ?? part.value;
    const { name, value, append } = part;
    const isList = value.type === 'ArrayValue';
    const text = isList ? value.elements.map((each) => this.valueOf(each)).join(BREAK) : this.valueOf(value, true);
    return `${name}=${append ? (this.variables.get(name) ?? UNKNOWN) + (isList ? BREAK : '') : ''}${text}`;
  }

  private expand(part: WordPart, isQuoted: boolean): string {
    if (part.type === 'DoubleQuoted') return part.parts.map((each) => this.expand(each, true)).join('');
    if ('value' in part) return part.value;
    const isPlain = part.type === 'ParameterExpansion' && !part.prefix && /^[@*]?$/.test(part.index?.text ?? '');
    const keepsValue =
      isPlain && (!part.operation || /^:?[-=?]$/.test('operator' in part.operation ? part.operation.operator : ''));
    const name = part.type === 'SimpleExpansion' ? part.text.slice(1) : keepsValue ? part.parameter : '';
    const mayDefault = isPlain && part.operation && this.maybeUnset.has(name);
    const value = mayDefault ? UNKNOWN : (this.variables.get(name) ?? UNKNOWN);
    this.stored.delete(name);
    // Outside quotes, an unknown value may be several words.
    return isQuoted ? value : value.replace(/\s+/g, BREAK).replaceAll(UNKNOWN, UNKNOWN + BREAK + UNKNOWN);
  }
}

/** `--flag=$X` still shows its flag, and `NAME=$X` its variable. */
function withUnknownsApart({ text, line }: Word): Word[] {
  if (!text?.includes(UNKNOWN) || /^\w+=/.test(text) || (launches(text) && !/\s/.test(text))) return [{ text, line }];
  const flag = text.match(/^(--[\w-]+)=/)?.[1];
  return [...(flag ? [{ text: flag, line }] : []), { text: undefined, line }];
}
