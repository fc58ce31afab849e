// From what a learner typed to the scenarios that it sets up.

import { inputError } from '../../base/errors';
import { count, quote } from '../../base/format';
import { parseWhole } from '../../base/numbers';
import { LIMITS } from '../../scenario/limits';
import type { ScenarioFile } from '../../scenario/types';
import { withDefences } from '../matrix/combine';
import { DEFENCES, type Defence } from '../matrix/defences';
import type { Challenge, Entries, Input, Pack, PolicyInput } from './schema';
import { fill, fillText, type Values } from './template';

export interface ChallengeSet {
  pack: Pack;
  /** One for each challenge. Null for the standard set, whose progress and codes outlast every release. */
  revisions: string[] | null;
  /** The ids of the challenges that are still the standard set's own, and so share its progress and flags. */
  standardIds: string[];
}

/** A set of challenges with one class's secrets and sizes. */
export interface Workshop extends ChallengeSet {
  /** In its plain form. */
  classCode: string;
  variables: Values;
}

export function startingEntries({ inputs }: Challenge, variables: Values): Entries {
  const startOf = (input: Input): Entries[string] => {
    if (input.kind === 'policy') return input.start;
    if (input.kind === 'choice') return fillText(input.among[0] ?? '', variables);
    return 'start' in input ? fillText(String(input.start), variables) : [];
  };
  return Object.fromEntries(inputs.map((input) => [input.id, startOf(input)]));
}

/** A challenge that has one is an exercise. */
export function policyInputOf({ inputs }: Challenge): PolicyInput | undefined {
  return inputs.find((input) => input.kind === 'policy');
}

export function listOf(entry: unknown): string[] {
  return Array.isArray(entry) ? entry : [];
}

export function defencesOf(keys: unknown): Defence[] {
  return DEFENCES.filter(({ key }) => listOf(keys).includes(key));
}

/** The class's variables and the learner's inputs together. Throws for an input that is out of bounds. */
export function valuesOf(challenge: Challenge, variables: Values, entries: Entries): Values {
  return {
    ...variables,
    ...Object.fromEntries(challenge.inputs.map((input) => [input.id, readInput(input, entries[input.id], variables)])),
  };
}

export function scenariosOf(challenge: Challenge, values: Values): ScenarioFile[] {
  const defences = challenge.inputs.flatMap((input) => (input.kind === 'defences' ? defencesOf(values[input.id]) : []));
  const input = policyInputOf(challenge);
  const policy = input && { policy: String(values[input.id]) };
  return challenge.runs.map((run) => {
    const scenario = fill<ScenarioFile>(run, values);
    if (defences.length === 0 && !policy) return scenario;
    const lanes = scenario.lanes.map((lane) => (defences.length > 0 ? withDefences(scenario, lane, defences) : lane));
    return { ...scenario, lanes: lanes.map((lane) => ({ ...lane, ...policy })) };
  });
}

function readInput(input: Input, entry: Entries[string] | undefined, variables: Values): unknown {
  const fail = (message: string): never => {
    throw inputError(message, input.label);
  };
  if (input.kind === 'number') {
    const [min = 0, max = 0] = fill<number[]>([input.min, input.max], variables);
    const typed = String(entry ?? '').trim();
    const value = parseWhole(typed) ?? Number.NaN;
    return value >= min && value <= max
      ? value
      : fail(`use a whole number from ${count(min)} to ${count(max)}, not ${quote(typed)}.`);
  }
  if (input.kind === 'text') {
    return String(entry ?? '').trim().length >= input.minLength
      ? String(entry ?? '')
      : fail(`use at least ${input.minLength} characters.`);
  }
  if (input.kind === 'policy') {
    const source = String(entry ?? '');
    if (source.length > LIMITS.policyLength) fail(`use ${count(LIMITS.policyLength)} characters or fewer.`);
    return source.trim() === '' ? fail('it is empty. Reset brings back the code that it began with.') : source;
  }
  if (input.kind === 'choice') {
    const chosen = input.among.find((option) => [option, fillText(option, variables)].includes(String(entry)));
    return fill(chosen ?? fail('choose one of the list.'), variables);
  }
  if (input.kind !== 'defences') return listOf(entry);
  const keys = listOf(entry).filter((key) => input.among.includes(key));
  return keys.length <= (input.most ?? keys.length) ? keys : fail(`choose no more than ${input.most}.`);
}
