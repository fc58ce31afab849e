// A policy that someone wrote, as functions that the engine can call. The source is run anew for each call,
// so an answer depends on its argument alone. The explorer relies on that, and it lets answers be remembered.

import { distance } from 'fastest-levenshtein';
import { type QuickJSContext, type QuickJSHandle, Scope } from 'quickjs-emscripten-core';
import { type InputError, inputError } from '../../base/errors';
import { count, cutTo, listNames } from '../../base/format';
import { DECISIONS, type Decision, type OwnPolicy } from '../../engine/policy';
import { LIMITS } from '../../scenario/limits';
import { HEALTHY } from './healthy';
import { Halted, Interpreter, type Limit } from './interpreter';

const FILE = 'policy.js';
const MOST_ANSWER_CHARACTERS = 2 ** 16;
const MOST_REMEMBERED_CHARACTERS = 2 ** 24;

const IMPURE =
  'a policy must give the same answer each time. Otherwise no search could vouch for it, and no cache would hit its owner';

/** Runs before the policy. `module` and `exports` are for a file that was written for `require`. */
const PRELUDE = `var module = { exports: {} }, exports = module.exports;
Math.random = () => { throw new Error("There is no Math.random: ${IMPURE}") };`;

const DECLARED = `({ ${DECISIONS.map((name) => `...(typeof ${name} !== "undefined" && { ${name} })`).join()} })`;

/** Runs after it, with its exports and what it declared. Gives the decision's answer as JSON, or with no name, what is defined. */
const CALLER = `((exported, declared, name, argument) => {
  const all = { ...module.exports, ...exported.default, ...exported, ...declared };
  if (!name) return JSON.stringify(${JSON.stringify(DECISIONS)}.filter((key) => key in all).map((key) => [key, typeof all[key], all[key]?.lineNumber]));
  const answer = all[name](JSON.parse(argument));
  let type = answer === undefined ? "nothing" : undefined;
  const json = JSON.stringify(answer, (_, value) => {
    const kind = Object.prototype.toString.call(value).slice(8, -1);
    if (!/^(Null|Undefined|Boolean|Number|String|Object|.*Array)$/.test(kind)) type = "a " + kind;
    return type ? null : value;
  });
  return type ? "!" + type : json;
})`;

const OVER: Record<Limit, string> = {
  time: 'ran for too long. Look for a loop that never ends, or do less in each call.',
  memory: `used more than ${LIMITS.policyMemoryBytes / 2 ** 20} MiB of memory.`,
  stack: 'nested too deeply. Look for a function that calls itself without end.',
};

type Outcome = { text: string } | { thrown: string; line: number | undefined };

/** Every error is an `InputError` with no field. After one, each later call gives it again. */
export async function compilePolicy(source: string): Promise<OwnPolicy> {
  const script = new Script(await Interpreter.start(), source);
  const policy: Record<string, (argument: unknown) => unknown> = {};
  for (const name of script.findDecisions()) {
    policy[name] = (argument) => script.ask(name, argument);
    // So that a policy which can never answer fails before any work starts.
    script.ask(name, HEALTHY[name]);
  }
  return policy as OwnPolicy;
}

class Script {
  /** Where each decision begins, for an error that has no line of its own. */
  private readonly lines = new Map<string, number | undefined>();
  private readonly answers = new Map<string, unknown>();
  private rememberedCharacters = 0;
  private failure: InputError | undefined;
  private readonly isModule: boolean;

  constructor(
    private readonly interpreter: Interpreter,
    private readonly source: string,
  ) {
    this.isModule = /(^|[;}])\s*(export|import)\b/m.test(source.replace(/\/\*[\s\S]*?\*\//g, ''));
  }

  findDecisions(): Decision[] {
    const entries: unknown = this.parse(this.run(undefined, ''), undefined);
    for (const [name, type, line] of (Array.isArray(entries) ? entries : []).filter(Array.isArray)) {
      if (type !== 'function') this.fail(`${name} must be a function.`, undefined);
      this.lines.set(name, line);
    }
    // Left to pass, a slip in a name would test the lane's own decision in place of the user's.
    for (const [index, line] of this.source.split('\n').entries()) {
      for (const [name] of line.replace(/\/\/.*/, '').matchAll(/\w{7,20}(?=\s*(\(|[=:]\s*(function|\(|\w+\s*=>)))/g)) {
        const near = DECISIONS.find((each) => distance(each.toLowerCase(), name.toLowerCase()) <= 1);
        if (near && near !== name && !this.lines.has(near))
          this.fail(`${name} is not a decision. Did you mean ${near}?`, index + 1);
      }
    }
    if (this.lines.size === 0 && /\bawait\b/.test(this.source)) this.fail('A policy cannot await anything.', undefined);
    if (this.lines.size === 0) this.fail(`It defines none of ${listNames(DECISIONS, DECISIONS.length)}.`, undefined);
    return DECISIONS.filter((name) => this.lines.has(name));
  }

  ask(name: Decision, argument: unknown): unknown {
    if (this.failure) throw this.failure;
    const given = JSON.stringify(argument);
    if (this.answers.has(name + given)) return this.answers.get(name + given);
    const text = this.run(name, given);
    const wanted = name === 'cacheKey' ? 'JSON, such as a list or a string' : 'true or false';
    const refuse = (answer: string): never =>
      this.fail(
        `${name} must return ${wanted}, and returned ${answer} for ${cutTo(given, 200)}.`,
        this.lines.get(name),
      );
    if (text.startsWith('!')) refuse(cutTo(text.slice(1), 40));
    if (text.length > MOST_ANSWER_CHARACTERS) refuse(`over ${count(MOST_ANSWER_CHARACTERS)} characters`);
    const answer = this.parse(text, name);
    if (name !== 'cacheKey' && typeof answer !== 'boolean') refuse(cutTo(text, 40));
    this.rememberedCharacters += given.length + text.length;
    if (this.rememberedCharacters > MOST_REMEMBERED_CHARACTERS) {
      this.answers.clear();
      this.rememberedCharacters = 0;
    }
    this.answers.set(name + given, answer);
    return answer;
  }

  private parse(text: string, name: Decision | undefined): unknown {
    try {
      return JSON.parse(text);
    } catch {
      return this.fail('It has changed JSON, which its answers need.', name && this.lines.get(name));
    }
  }

  private run(name: Decision | undefined, argument: string): string {
    const { interpreter } = this;
    const who = name ?? 'The policy';
    const begins = name && this.lines.get(name);
    let outcome: Outcome;
    try {
      outcome = interpreter.withFreshContext((context) => this.evaluate(context, name ?? '', argument));
    } catch (error) {
      if (error instanceof Halted) this.fail(`${who} ${OVER[error.limit]}`, begins);
      throw error;
    }
    const line = ('line' in outcome && outcome.line) || begins;
    const { exceeded } = interpreter;
    if (exceeded)
      this.fail(`${who} ${OVER[exceeded]}`, exceeded === 'time' && line === begins ? this.loopFrom(line) : line);
    return 'text' in outcome ? outcome.text : this.fail(explain(outcome.thrown, who), line);
  }

  /** QuickJS keeps no position for a loop as bare as `while (true) {}`, and names its function instead. */
  private loopFrom(line = 1): number {
    const lines = this.source.split('\n');
    return lines.findIndex((text, index) => index + 1 >= line && /\b(for|while)\s*\(/.test(text)) + 1 || line;
  }

  private evaluate(context: QuickJSContext, name: string, argument: string): Outcome {
    return Scope.withScope((scope) => {
      let thrown: QuickJSHandle | undefined;
      const take = (work: () => ReturnType<QuickJSContext['evalCode']>): QuickJSHandle => {
        if (thrown) return context.undefined;
        const result = scope.manage(work());
        thrown = result.error;
        return result.error ?? result.value;
      };
      const ours = (code: string): QuickJSHandle => take(() => context.evalCode(code, 'host', { type: 'global' }));
      ours(PRELUDE);
      const { source, isModule } = this;
      const loaded = take(() =>
        isModule
          ? context.evalCode(`${source}\n;export const $declared = ${DECLARED};`, FILE, { type: 'module' })
          : context.evalCode(source, FILE, { type: 'global' }),
      );
      const exported = isModule ? loaded : ours('({})');
      const declared = isModule && !thrown ? scope.manage(context.getProp(loaded, '$declared')) : ours(DECLARED);
      const given = [exported, declared, ...[name, argument].map((text) => scope.manage(context.newString(text)))];
      const caller = ours(CALLER);
      const answer = take(() => context.callFunction(caller, context.undefined, given));
      if (!thrown) return { text: context.getString(answer) };
      const error = context.dump(thrown);
      const line = String(error?.stack).match(/policy\.js:(\d+)/)?.[1];
      const isError = typeof error?.message === 'string';
      return {
        thrown: isError ? `${error.name}: ${error.message}` : (JSON.stringify(error) ?? 'undefined'),
        line: line === undefined ? undefined : Math.min(Number(line), source.split('\n').length),
      };
    });
  }

  private fail(message: string, line: unknown): never {
    this.failure = inputError(typeof line === 'number' && line > 0 ? `line ${line}: ${message}` : message);
    throw this.failure;
  }
}

function explain(thrown: string, who: string): string {
  if (thrown.endsWith('stack overflow')) return `${who} ${OVER.stack}`;
  if (thrown.startsWith('SyntaxError') && who === 'The policy') return `${cutTo(thrown, 200)}.`;
  const missing = thrown.match(/^ReferenceError: '?(\w+)'? is not defined/)?.[1] ?? '';
  const why = /^(Date|performance|crypto)$/.test(missing)
    ? ` There is no clock or randomness: ${IMPURE}.`
    : /^(console|fetch|require|process|window|document|setTimeout)$/.test(missing)
      ? ' A policy has only the language itself, and its argument.'
      : '';
  return `${who} threw ${cutTo(thrown, 200).replace(/\.$/, '')}.${why}`;
}
