// Challenge files are templates. `{{name}}` stands for a class's variable or a learner's input.
import { inputError } from '../../base/errors';
import { quote } from '../../base/format';

export type Values = Readonly<Record<string, unknown>>;

const HOLE = /\{\{([^{}]*)\}\}/g;
const MAX_REPEAT = 100;
const MAX_FILLED_CHARACTERS = 2 ** 20;

/** A text that is one hole becomes that value, whatever its type. A list entry with `repeat` becomes that many. */
export function fill<T = unknown>(template: unknown, values: Values): T {
  let room = MAX_FILLED_CHARACTERS;
  const spend = <Value>(value: Value): Value => {
    room -= JSON.stringify(value)?.length ?? 0;
    if (room < 0) throw inputError('A template grows past 1 MiB. Use smaller values or fewer repeats.');
    return value;
  };
  const walk = (part: unknown): unknown => {
    if (typeof part === 'string') {
      const whole = part.match(/^\{\{([^{}]*)\}\}$/)?.[1];
      return whole === undefined
        ? part.replace(HOLE, (_, hole) => String(spend(evaluate(hole, values))))
        : spend(evaluate(whole, values));
    }
    if (Array.isArray(part)) return part.flatMap((entry) => repeated(walk(entry), spend));
    if (typeof part !== 'object' || part === null) return part;
    return Object.fromEntries(Object.entries(part).map(([key, value]) => [key, walk(value)]));
  };
  return walk(template) as T;
}

export function fillText(template: string, values: Values): string {
  return String(fill(template, values));
}

/** The variables and inputs that a template mentions. */
export function namesIn(template: unknown): string[] {
  const holes = [...JSON.stringify(template).matchAll(HOLE)];
  return holes.flatMap(([, hole = '']) => hole.trim().split(/\s+/)).map((term) => term.replace(/\..*/, ''));
}

/** `name`, `name.2` for an entry of a list, or a sum such as `pool - 6`. */
function evaluate(hole: string, values: Values): unknown {
  const [first = '', ...rest] = hole.trim().split(/\s+/);
  let result = lookUp(first, values);
  for (let index = 0; index < rest.length; index += 2) {
    const sign = { '+': 1, '-': -1 }[rest[index] ?? ''];
    if (!sign)
      throw inputError(`${quote(`{{${hole}}}`)} is not a name or a sum. Write sums with spaces, as in {{pool - 6}}.`);
    result = Number(result) + sign * Number(lookUp(rest[index + 1] ?? '', values));
    if (!Number.isFinite(result)) throw inputError(`${quote(`{{${hole}}}`)} adds something that is not a number.`);
  }
  return result;
}

function lookUp(term: string, values: Values): unknown {
  if (/^\d+$/.test(term)) return Number(term);
  const [name = '', index] = term.split('.');
  const value = Object.hasOwn(values, name) ? values[name] : undefined;
  const found = index === undefined ? value : Array.isArray(value) ? value[Number(index)] : undefined;
  if (found === undefined) throw inputError(`${quote(`{{${term}}}`)} names no variable or input.`);
  return found;
}

function repeated(entry: unknown, spend: <Value>(value: Value) => Value): unknown[] {
  if (typeof entry !== 'object' || entry === null || !('repeat' in entry)) return [entry];
  const { repeat, ...rest } = entry as { repeat: number; id?: unknown };
  if (!Number.isInteger(repeat) || repeat < 0 || repeat > MAX_REPEAT) {
    throw inputError(`repeat must be a whole number from 0 to ${MAX_REPEAT}, not ${quote(repeat)}.`);
  }
  return Array.from({ length: repeat }, (_, index) => spend({ ...rest, id: `${rest.id}-${index + 1}` }));
}
