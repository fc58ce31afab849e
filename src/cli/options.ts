import { InvalidArgumentError } from 'commander';
import * as z from 'zod';
import { count } from '../base/format';
import { parseWhole } from '../base/numbers';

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
