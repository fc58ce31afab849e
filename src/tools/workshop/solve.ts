// The answer key: tries inputs until the judge accepts some.
import type { RequestResult, RunResult } from '../../audit/results';
import { bestDefences } from './best-defences';
import { defencesOf, startingEntries, valuesOf, type Workshop } from './entries';
import { exposedIn, judge, runAll } from './judge';
import type { Challenge, Entries, Input } from './schema';
import { fill, fillText, type Values } from './template';

const MAX_TRIES = 1_000;

export interface Solution {
  entries: Entries;
  leaked: string | null;
}

export interface KeyEntry {
  solution: Solution | null;
  /** What a trainer should mend before handing the challenge out. */
  flaw: string | null;
}

export async function answerKey({ pack, variables }: Workshop): Promise<KeyEntry[]> {
  const key: KeyEntry[] = [];
  for (const challenge of pack.challenges) {
    let refusal = 'Its inputs have no “try” list.';
    const solution = await solve(challenge, variables, (reason) => {
      refusal = `The last try was refused: ${reason}`;
    });
    const start = solution && (await judge(challenge, variables, startingEntries(challenge, variables)));
    const isGiven = start?.refusal === null ? 'It passes as it starts, so there is nothing to solve.' : null;
    key.push({ solution, flaw: solution ? isGiven : `No solution was found. ${refusal}` });
  }
  return key;
}

/** For a worksheet: the requests of each challenge that shows only a log. */
export async function startingLogs({ pack, variables }: Workshop): Promise<(RequestResult[] | undefined)[]> {
  const logs: (RequestResult[] | undefined)[] = [];
  for (const challenge of pack.challenges)
    logs.push(challenge.show === 'log' ? (await startingRun(challenge, variables))?.lanes[0]?.requests : undefined);
  return logs;
}

async function startingRun(challenge: Challenge, variables: Values): Promise<RunResult | undefined> {
  return (await runAll(challenge, valuesOf(challenge, variables, startingEntries(challenge, variables))))[0];
}

/** Null if none of the first thousand tries passes. */
export async function solve(
  challenge: Challenge,
  variables: Values,
  onRefused?: (reason: string) => void,
): Promise<Solution | null> {
  let tries: Entries[] = [{}];
  for (const input of challenge.inputs) {
    const candidates = await candidatesFor(input, challenge, variables);
    tries = tries
      .flatMap((entries) => candidates.map((entry) => ({ ...entries, [input.id]: entry })))
      .slice(0, MAX_TRIES);
  }
  for (const entries of tries) {
    const { refusal, leaked } = await judge(challenge, variables, entries);
    if (refusal === null) return { entries, leaked };
    onRefused?.(refusal);
  }
  return null;
}

async function candidatesFor(input: Input, challenge: Challenge, variables: Values): Promise<Entries[string][]> {
  if (input.kind === 'text') return (input.try ?? [input.start]).map((text) => fillText(text, variables));
  if (input.kind === 'policy') return input.try ?? [];
  if (input.kind === 'choice') return (input.try ?? input.among).map((text) => fillText(text, variables));
  if (input.kind === 'number') {
    if (input.try) return fill<number[]>(input.try, variables).map(String);
    const [min = 0, max = 0] = fill<number[]>([input.min, input.max], variables);
    return Array.from({ length: Math.min(MAX_TRIES, max - min + 1) }, (_, index) => String(min + index));
  }
  if (input.kind === 'defences') {
    if (challenge.checks.some(({ kind }) => kind === 'best-defences'))
      return [(await bestDefences(defencesOf(input.among))).map(({ key }) => key)];
    if (input.try) return input.try;
    const pairs = input.among.flatMap((first, index) => input.among.slice(index + 1).map((second) => [first, second]));
    return [...input.among.map((key) => [key]), ...pairs];
  }
  return [exposedIn(await startingRun(challenge, variables), input.kind)];
}
