// A column of arrival times, as microseconds.
import { least } from 'd3';
import { quote } from '../../../base/format';
import { TIME_UNITS, type TimeUnit } from '../../../scenario/limits';
import { atLine, type Choices, DECIMAL_MARKS, Question } from './choices';
import { bare } from './columns';
import { badTime, readClocks, type TimeCell } from './dates';
import { PUBLISHED_TRACES, TIME_NAMES, UNIT_WORDS } from './names';
import { type DecimalMark, parseNumber, twoReadings } from './numbers';

const MICROSECONDS = { s: 1e6, ms: 1e3, us: 1, ns: 1e-3 };
const UNIT_NAMES = { s: 'seconds', ms: 'milliseconds', us: 'microseconds', ns: 'nanoseconds' };

export interface TimeColumn {
  name: string;
  /** All the columns of its first row. */
  beside: readonly string[];
  /** Of the table that it is in. */
  separator?: string;
  cells: TimeCell[];
}

export interface Times {
  microseconds: number[];
  /** They count from 1970, and not from a start of their own. */
  isDated: boolean;
  /** How they were read, in words. */
  reading: string;
}

export function readTimes(column: TimeColumn, choices: Choices, isAlone: boolean): Times {
  const first = column.cells[0] as TimeCell;
  if (!DECIMAL_MARKS.some((mark) => parseNumber(first.text, mark) !== undefined)) {
    const clocks = readClocks(column.cells, choices.dates, isAlone);
    return { ...clocks, reading: clocks.isDated ? 'dates and times' : 'clock times' };
  }
  const mark = choices.decimal ?? decimalMarkOf(column, choices.timeUnit ?? unitInName(column.name));
  const numbers = column.cells.map((cell) => {
    const value = parseNumber(cell.text, mark);
    if (value === undefined) throw badTime(cell, `is not a number with a decimal ${mark}, as the others are`);
    return value;
  });
  const start = least(numbers) ?? 0;
  const [unit, why] = unitOf(column, numbers, choices.timeUnit);
  return {
    microseconds: numbers.map((value) => value * MICROSECONDS[unit]),
    isDated: isThisCentury(start, unit),
    reading: `${UNIT_NAMES[unit]}, ${why}`,
  };
}

function isThisCentury(time: number, unit: TimeUnit): boolean {
  return time * MICROSECONDS[unit] > 9e14 && time * MICROSECONDS[unit] < 4e15;
}

/** What was said outranks what is guessed. */
function unitOf({ name, beside, cells }: TimeColumn, numbers: number[], chosen?: TimeUnit): [TimeUnit, string] {
  if (chosen) return [chosen, 'as chosen'];
  const named = unitInName(name);
  if (named) return [named, 'by its name'];
  const start = least(numbers) ?? 0;
  const unix = TIME_UNITS.find((unit) => isThisCentury(start, unit));
  if (unix) return [unix, 'as a Unix time'];
  // The s of `times` may be a plural, so it counts for less than that of `time_s`.
  if (TIME_NAMES.some((known) => `${bare(known)}s` === bare(name))) return ['s', 'by its name'];
  const trace = PUBLISHED_TRACES.find(({ column }) => beside.some((other) => bare(other) === bare(column)));
  if (trace && (!trace.isWhole || numbers.every(Number.isInteger))) return [trace.unit, `as in ${trace.name}’s traces`];
  const { line, text } = cells.find((_, row) => numbers[row] !== 0) ?? (cells[0] as TimeCell);
  throw new Question(['timeUnit'], atLine(line, `the time ${quote(text)} in the column ${quote(name)} has no unit.`));
}

/** As in `time_ms`, `Time (µs)`, `startTimeUnixNano` or `TIMEMS`. */
function unitInName(name: string): TimeUnit | undefined {
  const words = name
    .replace(/(\p{Ll})(\p{Lu})/gu, '$1 $2')
    .toLowerCase()
    .match(/\p{L}+/gu);
  const last = words?.at(-1) ?? '';
  const isJoined = (word: string): boolean => word !== 's' && TIME_NAMES.some((known) => bare(known) + word === last);
  return TIME_UNITS.find((unit) => UNIT_WORDS[unit].some((word) => word === last || isJoined(word)));
}

/** One cell that can be read only one way settles the column. */
function decimalMarkOf({ cells, separator }: TimeColumn, unit: TimeUnit | undefined): DecimalMark {
  let twoWays: TimeCell | undefined;
  for (const cell of cells) {
    const [point, comma] = DECIMAL_MARKS.map((mark) => parseNumber(cell.text, mark));
    if ((point === undefined) !== (comma === undefined)) return point === undefined ? 'comma' : 'point';
    if (point !== comma) twoWays ??= cell;
  }
  if (!twoWays) return 'point';
  // 1.250 is a decimal, unless it is in a European table, or among whole numbers of a unit that seldom has fractions.
  const amongWholes = unit !== undefined && unit !== 's' && cells.some(({ text }) => /^[1-9]\d*$/.test(text));
  const isDoubtful = twoWays.text.includes(',') || separator === ';' || (separator !== undefined && amongWholes);
  if (isDoubtful) throw twoReadings(twoWays.line, 'time', twoWays.text);
  return 'point';
}
