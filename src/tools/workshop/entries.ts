// From what a learner typed to the scenarios that it sets up.

import { inputError } from '../../base/errors';
import { count, quote } from '../../base/format';
import { parseWhole } from '../../base/numbers';
import type { ScenarioFile } from '../../scenario/types';
import { withDefences } from '../matrix/combine';
import { DEFENCES, type Defence } from '../matrix/defences';
import type { Challenge, Entries, Input, Pack } from './schema';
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
    if (input.kind === 'choice') return input.among[0] ?? '';
    return 'start' in input ? fillText(String(input.start), variables) : [];
  };
  return Object.fromEntries(inputs.map((input) => [input.id, startOf(input)]));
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
  return challenge.runs.map((run) => {
    const scenario = fill<ScenarioFile>(run, values);
    return defences.length > 0
      ? { ...scenario, lanes: scenario.lanes.map((lane) => withDefences(scenario, lane, defences)) }
      : scenario;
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
  if (input.kind === 'choice') return input.among.find((option) => option === entry) ?? fail('choose one of the list.');
  if (input.kind !== 'defences') return listOf(entry);
  const keys = listOf(entry).filter((key) => input.among.includes(key));
  return keys.length <= (input.most ?? keys.length) ? keys : fail(`choose no more than ${input.most}.`);
}
