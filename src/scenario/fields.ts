// Building blocks for schemas whose errors say how to mend the field.
import { closest, distance } from 'fastest-levenshtein';
import * as z from 'zod';
import { fieldName, InputError, inputError } from '../base/errors';
import { count, quote } from '../base/format';
import { LIMITS } from './limits';

const MAX_PROBLEMS = 10;

export const UNKNOWN_FIELD = 'is not a known field.';

export function expecting(wanted: string) {
  return {
    error: ({ input }: { input?: unknown }) =>
      input === undefined ? `is missing. Add ${wanted}.` : `must be ${wanted}, not ${quote(input)}.`,
  };
}

export function whole(min: number, max: number) {
  const mend = expecting(`a whole number from ${count(min)} to ${count(max)}`);
  return z
    .int({ ...mend, abort: true })
    .min(min, mend)
    .max(max, mend);
}

export function text(minLength: number, maxLength: number) {
  const wanted = `${count(minLength)} to ${count(maxLength)} characters`;
  const mend = {
    error: ({ input }: { input?: unknown }) => `must have ${wanted}, not ${count(String(input).length)}.`,
    when: ({ value }: { value: unknown }) => typeof value === 'string',
  };
  return z.string(expecting('text in double quotes')).min(minLength, mend).max(maxLength, mend);
}

export const name = text(1, LIMITS.nameLength).refine((value) => value !== '__proto__', 'is reserved. Rename it.');

export const flag = z.boolean(expecting('true or false'));

export function oneOf<const Values extends readonly (string | number)[]>(values: Values) {
  return z.literal(values, expecting(`one of ${values.map(quote).join(', ')}`));
}

export function list<Item extends z.ZodType>(item: Item, min: number, max: number, wanted = 'a list in [ ]') {
  const mend = {
    error: ({ input }: { input?: unknown }) =>
      `must have ${count(min)} to ${count(max)} entries, not ${count((input as unknown[]).length)}.`,
    // Text has a length too.
    when: ({ value }: { value: unknown }) => Array.isArray(value),
  };
  return z.array(item, expecting(wanted)).min(min, mend).max(max, mend);
}

export function dictionary<Value extends z.ZodType>(value: Value, wanted: string) {
  return z.record(z.string(), value, expecting(wanted));
}

export function object<Shape extends z.ZodRawShape>(shape: Shape) {
  const known = Object.keys(shape);
  return z.strictObject(shape, {
    error: (issue) =>
      issue.code === 'unrecognized_keys'
        ? JSON.stringify(known)
        : expecting(`an object with the fields ${known.join(', ')}`).error(issue),
  });
}

/** The nearest known word if there is a near one, or else the choices. */
export function suggest(word: string, known: readonly string[]): string {
  const typed = word.slice(0, 2 * LIMITS.nameLength);
  const sameButCase = known.find((candidate) => candidate.toLowerCase() === typed.toLowerCase());
  const nearest = sameButCase ?? closest(typed, known);
  if (sameButCase || (nearest && distance(typed, nearest) <= Math.max(2, nearest.length / 3))) {
    return `Did you mean ${quote(nearest)}?`;
  }
  return `Use one of: ${known.slice(0, 20).join(', ')}${known.length > 20 ? ', …' : '.'}`;
}

/** Comes first: a later version's fields would otherwise be reported as mistakes. */
export function checkVersion(value: unknown, latest: number): void {
  const version = (value as { version?: unknown } | null)?.version;
  if (typeof version === 'number' && version > latest) {
    throw inputError(`is ${version}, and this release reads ${latest}. Upgrade KV Leak Lab.`, 'version');
  }
}

export function checkAgainst<Schema extends z.ZodType>(schema: Schema, value: unknown): z.output<Schema> {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const problems = result.error.issues.slice(0, MAX_PROBLEMS).flatMap((issue) => {
    if (issue.code !== 'unrecognized_keys') return [{ field: fieldName(issue.path), message: issue.message }];
    // `object` passes the known fields along as the message, so that each unknown one gets its own problem.
    const known: string[] = JSON.parse(issue.message);
    return issue.keys.slice(0, MAX_PROBLEMS).map((key) => ({
      field: fieldName([...issue.path, key]),
      message: `${UNKNOWN_FIELD} ${suggest(key, known)}`,
    }));
  });
  throw new InputError(problems.slice(0, MAX_PROBLEMS));
}
