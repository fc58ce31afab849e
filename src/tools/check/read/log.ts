// Reads a log or a paste. Engine messages, commands, variables, metrics and JSON may stand in it in any mixture.
import stripAnsi from 'strip-ansi';
import { inputError } from '../../../base/errors';
import { count } from '../../../base/format';
import { countLines, endOfObject } from '../../../base/json-objects';
import { LIMITS } from '../../../scenario/limits';
import { type Fact, joinFacts, type Reading } from '../facts';
import { oldest } from '../releases';
import { readArgument, VARIABLES } from './arguments';
import { KNOWN_FIELD, readDocument } from './documents';
import { LAUNCH, ROUTER, versionOfImage } from './launch';
import { messageIn } from './messages';
import { Metrics, SAMPLE } from './metrics';
import { isQuoted, originOf } from './prefix';
import { linesFrom, Shell } from './shell';
import { StartUps } from './start-ups';

const MAX_COMMAND = { lines: 1_000, characters: 200_000 };
/** Copying a log often loses the escape, and leaves the rest of a colour code. */
const BARE_COLOUR = /(?:\^\[|\\u001b|\\x1b|\\033|#033)?\[\d{1,2}(?:;\d{1,3}){0,4}m/g;
/** However it is written and wherever it stands, as missing it could be a false pass. */
const VARIABLE = new RegExp(
  `\\b(${[...VARIABLES.keys()].join('|')})["']?(?:\\s*[=:]\\s*["']?([^\\s"',;]*)|\\s*$)`,
  'g',
);
/** More of a command that has no backslashes, as in a template of a manifest. */
const MORE_ARGUMENTS = /^\s*(-\s+(?![\w-]+:\s)|["']?--\w|args:|#|\{\{|["'][^"']*["'],?\s*$)/i;
/** What comes before a command that is only talked of. */
const PROSE = /(^\s*#|\b(example|usage|e\.g\.|File "|warning\b)).*$/i;
/** These forbid taking a command with no mode for one that is not disaggregated. */
const SIGN_OF_A_HANDOFF = /disagg|(prefill|decode) server|bootstrap/i;

/** LMCache logs for itself, and does not say which engine it is in. */
const LMCACHE = /\bLMCache (DEBUG|INFO|WARNING|ERROR):/;

export class LogReader {
  isScenario = false;
  private readonly pieces = new Pieces();
  private readonly startUps = new StartUps();
  private readonly metrics = new Metrics();
  private readonly shell = new Shell();
  private readonly routerStreams = new Set<string>();
  private readonly versions: Fact<string>[] = [];
  private command: { lines: string[]; line: number } | undefined;
  /** A variable whose value should be on the next line, as in a manifest. */
  private named: string | undefined;
  private lastLine = 0;
  private showsHandoff = false;
  private lmcache: Fact<boolean> | undefined;

  constructor(private readonly found: Reading) {}

  read(text: string, isLast: boolean): void {
    for (const piece of this.pieces.cut(text, isLast)) {
      if (piece.kind === 'json') this.document(piece);
      else this.line(piece);
    }
    if (isLast) this.finish();
  }

  private document({ text, line }: Piece): void {
    const { found } = this;
    const document = readDocument(text, line);
    if (document.kind === 'log') for (const logged of document.lines) this.line({ ...logged, isEnded: true });
    else found.isUnderstood = true;
    if (document.kind === 'log' && document.lines.length === 0) this.variables(text, line);
    if (document.kind === 'scenario') this.isScenario = true;
    if (document.kind === 'router') found.hasRouter = true;
    if (document.kind === 'models') found.shared = joinFacts(found.shared, document.facts);
    for (const worker of document.kind === 'workers' ? document.workers : [])
      found.observations.push({ ...worker, facts: { ...this.shell.environment, ...worker.facts } });
  }

  private line({ text: raw, line, isEnded }: Omit<Piece, 'kind'>): void {
    const text = stripAnsi(raw).replace(BARE_COLOUR, '').trimEnd();
    if (text !== '') this.lastLine = line;
    if (this.continuesCommand(text)) return;
    if (SAMPLE.test(text)) this.metrics.read(text, line, isEnded);
    if (LMCACHE.test(text)) this.lmcache ??= { value: true, line, source: 'LMCache’s own log' };
    const message = messageIn(text, line);
    if (message?.kind === 'router') {
      this.found.hasRouter = true;
      if (!this.routerStreams.has(message.stream)) this.routerStreams.add(structuredClone(message.stream));
    } else if (message && !(message.facts?.connector && LAUNCH.test(text))) {
      if (message.kind === 'banner' && message.engine === 'sglang' && message.facts?.version)
        this.versions.push(message.facts.version);
      this.startUps.hear(message, this.shell.environment);
    } else {
      this.showsHandoff ||= !LAUNCH.test(text) && SIGN_OF_A_HANDOFF.test(text);
      if (text.endsWith('\\') || LAUNCH.test(text)) this.command = { lines: [text], line };
      else if (/^\s*(\S+ +)?(python\S* -m |smg |sgl)/.test(text) && ROUTER.test(text)) this.found.hasRouter = true;
      else this.variables(text, line);
    }
  }

  private variables(text: string, line: number): void {
    const set = (name: string, value = ''): void => {
      this.shell.set(structuredClone(name), structuredClone(value), line);
      this.found.shared = joinFacts(this.found.shared, readArgument(name, value, line));
    };
    if (this.named) set(this.named, text.match(/\bvalue"?: *["']?([^\s"',]*)/)?.[1]);
    this.named = undefined;
    for (const { 1: name = '', 2: value, index } of text.matchAll(VARIABLE)) {
      const before = text.slice(0, index);
      if (/(^|\s)#/.test(before)) break;
      if (value !== undefined) set(name, value);
      else if (/\bname"?: *["']?$/.test(before)) this.named = name;
    }
    const image = text.match(/^[\s-]*(?:image:|FROM)\s+["']?(\S+)/i)?.[1];
    const { version } = image ? versionOfImage({ text: image, line }) : {};
    if (version && image?.includes('sglang')) this.versions.push(version);
  }

  private continuesCommand(text: string): boolean {
    if (!this.command) return false;
    const { lines } = this.command;
    const isWanted =
      lines.at(-1)?.endsWith('\\') || (MORE_ARGUMENTS.test(text) && lines.some((each) => LAUNCH.test(each)));
    // A command that was cut after a backslash must not swallow the log that follows it.
    const continues = isWanted && lines.length < MAX_COMMAND.lines && (/^\s*-/.test(text) || !messageIn(text, 0));
    if (continues) lines.push(text);
    else this.endCommand();
    return Boolean(continues);
  }

  private endCommand(): void {
    if (!this.command) return;
    const { lines, line } = this.command;
    this.command = undefined;
    const whole = lines.join('\n').slice(0, MAX_COMMAND.characters);
    const before = whole.slice(0, Math.max(0, whole.search(LAUNCH)));
    const isScript = /(-c|ssh .*|=) *["'][^"']*$/.test(before) && !/\b(text|prompt|content)=/.test(before);
    const isListed = /["']$/.test(before) && /\[/.test(before);
    if (LAUNCH.test(whole) && !PROSE.test(before) && (isScript || isListed || !isQuoted(before))) {
      // Without backslashes its end is a guess, and `ps`, known by its numbers in front, cuts lines.
      const isLoose = isListed || lines.slice(0, -1).some((each) => !each.endsWith('\\'));
      const source = isLoose ? asOneCommand(lines) : whole;
      // A program that keeps the command in a string may add to it.
      const mayHoldMore = isLoose || /= *["'][^"']*$/.test(before) || /^\S+\s+\d+\s/.test(whole);
      this.shell.read(source, linesFrom(source, line), mayHoldMore);
      // A prefix need not be valid shell.
      const tail = source.slice(source.search(LAUNCH));
      if (this.shell.observations.length === 0)
        this.shell.read(tail, linesFrom(tail, line + before.split('\n').length - 1), mayHoldMore);
      const origin = originOf(before.match(/^[\w.-]+ +\| |^\[pod\/\S+ /)?.[0] ?? '');
      for (const observation of this.shell.observations.splice(0)) {
        // A program's bare name, as in a traceback or a list of processes, describes no node.
        if (/[\s"'](--|\$)|serve\s+\S/.test(tail)) this.startUps.launch(observation, origin);
      }
    } else {
      if (/\bpython\S* -m /.test(whole) && ROUTER.test(whole)) this.found.hasRouter = true;
      for (const [offset, text] of lines.entries()) this.variables(text, line + offset);
    }
  }

  private finish(): void {
    this.endCommand();
    const { found } = this;
    const logged = this.startUps.finish(this.lastLine, this.routerStreams);
    for (const { facts } of logged) if (this.showsHandoff && facts.role?.inferred) delete facts.role;
    for (const { facts, engine } of logged)
      if (this.lmcache) facts[engine === 'vllm' ? 'connector' : 'lmcache'] ??= this.lmcache;
    found.observations.push(...logged, ...this.metrics.nodes.values());
    const version = oldest(this.versions);
    if (version) found.shared.version = version;
  }
}

/** A list of arguments, in YAML or in brackets, as a shell would have them. */
function asOneCommand(lines: readonly string[]): string {
  return lines
    .map((text) =>
      text
        .replace(/^\s*(#.*|- |\w+:\s*[>|]?-?)|\\$/g, '')
        .replace(/\{\{.*?\}\}/g, '$$UNKNOWN')
        .replace(/[[\]]|,(?=\s|["']|$)/g, ' '),
    )
    .join(' \\\n');
}

interface Piece {
  kind: 'line' | 'json';
  text: string;
  line: number;
  /** False for a last line that has no line end. */
  isEnded: boolean;
}

const JSON_START = /^[\s,]*(\[\s*)?\{\s*("|$)/;

/** Cuts text into lines and JSON objects as it arrives, so that a log is never in memory whole. */
class Pieces {
  private rest = '';
  private line = 1;
  /** How much must have arrived before an open object is worth another look. */
  private awaited = 0;

  *cut(more: string, isLast: boolean): Iterable<Piece> {
    this.rest += more;
    if (!isLast && (!more.includes('\n') || this.rest.length < this.awaited)) return;
    const text = isLast ? this.rest : this.rest.slice(0, this.rest.lastIndexOf('\n') + 1);
    const endOf = (part: string, from: number): number => (text.indexOf(part, from) + 1 || text.length + 1) - 1;
    let start = 0;
    for (let end = -1, brokenUntil = 0; start < text.length; ) {
      if (end < start) end = endOf('\n', start);
      const raw = text.slice(start, end);
      const opening = start >= brokenUntil && JSON_START.test(raw) ? start + raw.indexOf('{') : undefined;
      const closing = opening === undefined ? undefined : endOfObject(text, opening);
      if (closing === null) {
        brokenUntil = endOf('\n{', end);
        if (!isLast && brokenUntil === text.length && text.length - start < LIMITS.fileBytes) break;
        if (KNOWN_FIELD.test(text.slice(start, brokenUntil)))
          throw inputError(`Line ${count(this.line)}: the JSON that starts here is cut off. Save or paste all of it.`);
      }
      if (closing) {
        yield { kind: 'json', text: text.slice(opening, closing), line: this.line, isEnded: true };
        // Another object may follow on the same line.
        this.line += countLines(text, start, closing);
        start = closing;
      } else {
        yield { kind: 'line', text: raw, line: this.line++, isEnded: end < text.length };
        start = end + 1;
      }
    }
    this.rest = this.rest.slice(start);
    this.awaited = 2 * this.rest.length;
  }
}
