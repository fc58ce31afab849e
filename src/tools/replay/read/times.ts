// A column of arrival times, as microseconds.
import { least, utcFormat, utcParse } from 'd3';
import { remembered } from '../../../base/collections';
import { quote } from '../../../base/format';
import { TIME_UNITS, type TimeUnit } from '../../../scenario/limits';
import { atLine, badLine, type Choices, DECIMAL_MARKS, Question } from './choices';
import { bare, PUBLISHED_TRACES, TIME_NAMES, UNIT_WORDS } from './names';
import { type DecimalMark, parseNumber, twoReadings } from './numbers';
import { describeCell } from './secrets';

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

interface Times {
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
    refuseTotals(clocks.microseconds);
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
  const [microseconds, isDated] = [numbers.map((value) => value * MICROSECONDS[unit]), isThisCentury(start, unit)];
  if (isDated) refuseTotals(microseconds);
  return { microseconds, isDated, reading: `${UNIT_NAMES[unit]}, ${why}` };
}

/** A usage report has a row for each day, or several rows for each hour or day. */
function refuseTotals(times: readonly number[]): void {
  const { size } = new Set(times);
  const areApart = (ms: number, from = 0): boolean => times.every((time) => (time - from) % (ms * 1e3) === 0);
  if (size > 1 && (areApart(DAY_MS) || (size < times.length && areApart(DAY_MS / 24, times[0]))))
    throw new Question(
      ['time'],
      'Its times are whole hours apart, so each row may add up an hour’s or a day’s requests.',
    );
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
  const hint = /^4\d{4}[.,]\d{4}/.test(text) ? ' If it is a spreadsheet’s date, format it as one and save again.' : '';
  throw new Question(['timeUnit'], atLine(line, `the time ${quote(text)} in ${quote(name)} has no unit.${hint}`));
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

// Dates and clock times as people and programs spell them. This only cuts a cell into its parts, and d3 reads those.

interface TimeCell {
  line: number;
  text: string;
}

const PARTS =
  /^(.*?)(?:T|,?\s+|:|^)(\d{1,3}):([0-5]\d)(?::((?:[0-5]\d|60)(?:[.,]\d+)?))?\s*([ap]m)?\s*(?:Z|UTC|GMT)?\s*([+-]\d\d:?(?:\d\d)?)?(?: UTC)?$/i;
const MAX_CHARACTERS = 80;
/** Tried on a date once all its punctuation is spaces. */
const DATE_FORMATS = ['%Y %m %d', '%Y%m%d'].concat(
  ['%d %m', '%m %d', '%d %b', '%d %B', '%b %d', '%B %d'].flatMap((day) => [`${day} %Y`, `${day} %y`]),
);
const RULED_OUT = { 'day-first': '%m %d', 'month-first': '%d %m' };
const DAY_MS = 86_400e3;
const parse24Hours = utcParse('%Y %H:%M%Z');
const parse12Hours = utcParse('%Y %I:%M%p%Z');

function badTime(
  { line, text }: TimeCell,
  reason = 'cannot be read. Use a number, or a date and time such as 2026-08-27 14:03:59',
): Error {
  return badLine(line, text === '' ? 'the time is missing.' : `${describeCell('time', text)} ${reason}.`);
}

/** `isAlone`: no other file's times are to be set beside these, so only the gaps between them matter. */
function readClocks(cells: readonly TimeCell[], order: Choices['dates'], isAlone: boolean) {
  const firstUses = new Map<string, TimeCell>();
  const plainDates = new Map<string, string>();
  const dates: string[] = [];
  const clocks = cells.map((cell) => {
    const [, day, hours, minutes, seconds = '0', half = '', zone = 'Z'] =
      cell.text.slice(0, MAX_CHARACTERS).match(PARTS) ?? [];
    const clock = (half ? parse12Hours : parse24Hours)(`1970 ${Number(hours) % 24}:${minutes}${half}${zone}`);
    // With no date, the hours may count from the start of a run.
    if (day === undefined || !clock || (day !== '' && Number(hours) > 24)) throw badTime(cell);
    const date = remembered(plainDates, day, () => plainDate(day));
    remembered(firstUses, date, () => cell);
    dates.push(date);
    // A Date holds nothing finer than a millisecond.
    const microseconds = Math.round(Number(seconds.replace(',', '.')) * 1e6);
    return (clock.getTime() + Math.floor(Number(hours) / 24) * DAY_MS) * 1e3 + microseconds;
  });
  if (firstUses.size === 1 && firstUses.has('')) return { microseconds: acrossMidnight(clocks), isDated: false };
  const midnights = midnightsOf(firstUses, order, isAlone);
  return {
    microseconds: clocks.map((clock, row) => (midnights.get(dates[row] ?? '') ?? 0) * 1e3 + clock),
    isDated: true,
  };
}

function plainDate(day: string): string {
  return day
    .replace(/^(mon|tue|wed|thu|fri|sat|sun)\w*/i, '')
    .replace(/[\s,./@-]+/g, ' ')
    .trim();
}

/** With no dates, a clock that goes back by over half a day has passed midnight. */
function acrossMidnight(microseconds: number[]): number[] {
  const day = DAY_MS * 1e3;
  let days = 0;
  return microseconds.map((time, index) => {
    if ((microseconds[index - 1] ?? 0) - time > day / 2) days++;
    return time + days * day;
  });
}

/** One format must fit every date. 01/02 may be read either way until that would change the result. */
function midnightsOf(dates: Map<string, TimeCell>, order: Choices['dates'], isAlone: boolean): Map<string, number> {
  const formats = DATE_FORMATS.filter((format) => !order || !format.startsWith(RULED_OUT[order]));
  let readings = formats.map((format) => ({ format, midnights: new Map<string, number>() }));
  for (const [date, cell] of dates) {
    readings = readings.filter(({ format, midnights }) => {
      const midnight = midnightOf(date, format);
      return midnight !== null && midnights.set(date, midnight);
    });
    const model = cell === dates.values().next().value ? '2026-08-27' : 'those above it';
    if (readings.length === 0) throw badTime(cell, `has a date that does not exist, or is not written like ${model}`);
  }
  const results = readings.map(({ midnights }) =>
    [...midnights.values()].map((midnight, _, [first = 0]) => midnight - (isAlone ? first : 0)).join(),
  );
  if (new Set(results).size > 1) {
    const { line, text } = [...dates.values()][isAlone ? 1 : 0] as TimeCell;
    throw new Question(['dates'], atLine(line, `the time ${quote(text)} could be day first or month first.`));
  }
  return readings[0]?.midnights ?? new Map();
}

/** d3 rolls a 13th month over into the next year, so the date is written out again and compared. */
function midnightOf(date: string, format: string): number | null {
  const parsed = utcParse(format)(date);
  const plain = (text: string): string => text.toLowerCase().replace(/\b0+/g, '');
  if (!parsed || parsed.getUTCFullYear() < 1970 || plain(utcFormat(format)(parsed)) !== plain(date)) return null;
  return parsed.getTime();
}
