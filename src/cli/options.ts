import { InvalidArgumentError, Option } from 'commander';
import * as z from 'zod';
import { count } from '../base/format';
import { parseWhole } from '../base/numbers';
import { MODEL_NAME, USUAL_MODEL } from '../protocol/models';

/** Parses a flag's value. */
export function wholeNumber(min: number, max: number): (text: string) => number {
  return (text) => {
    const value = parseWhole(text) ?? Number.NaN;
    if (value >= min && value <= max) return value;
    throw new InvalidArgumentError(`Use a number from ${count(min)} to ${count(max)}.`);
  };
}

/** Collects a flag that may be given more than once. */
export function repeated<Value>(parse: (text: string) => Value): (text: string, earlier?: Value[]) => Value[] {
  return (text, earlier = []) => [...earlier, parse(text)];
}

export function jsonObject(text: string): Record<string, unknown> {
  try {
    return z.record(z.string(), z.unknown()).parse(JSON.parse(text));
  } catch {
    throw new InvalidArgumentError('Use one JSON object, such as \'{"reasoning_effort": "low"}\'.');
  }
}

export const modelOption = (): Option =>
  new Option(
    '--model <id>',
    'in place of the scenario’s: copy, or a Llama-architecture model on Hugging Face',
  ).argParser((id) => {
    if (MODEL_NAME.test(id)) return id;
    throw new InvalidArgumentError(`Use "copy", or an id such as ${USUAL_MODEL.id}. For a folder, use --weights.`);
  });

export const policyOption = (): Option =>
  new Option('--policy <file>', 'JavaScript that makes any of the engine’s five decisions');

export const policyLaneOption = (): Option =>
  new Option('--lane <name>', 'the one lane that gets --policy; default: all');

export const weightsOption = (): Option =>
  new Option('--weights <folder>', 'take a trained model’s files from here, and fetch nothing');
