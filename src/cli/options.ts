import { InvalidArgumentError } from 'commander';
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
