import { InvalidArgumentError } from 'commander';
import { count } from '../scenario/problems';

/** Parses a flag's value. */
export function wholeNumber(min: number, max: number): (text: string) => number {
  return (text) => {
    const value = /^\d+$/.test(text) ? Number(text) : Number.NaN;
    if (value >= min && value <= max) return value;
    throw new InvalidArgumentError(`Use a number from ${count(min)} to ${count(max)}, in digits only.`);
  };
}
