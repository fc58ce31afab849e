// Arrival times as people and programs spell them, as milliseconds after the first.
import { least, utcFormat, utcParse } from 'd3';
import { quote } from '../../base/format';
import { TIME_UNITS, type TimeUnit } from '../../scenario/limits';
import { badLine, type Row } from './rows';

const MICROSECONDS = { s: 1e6, ms: 1e3, us: 1, ns: 1e-3 };

const NUMBER = /^[+-]?(\d+([.,]\d*)?|[.,]\d+)(e[+-]?\d+)?$/i;
const CLOCK =
  /^(.*?)(?:T|,?\s+|:|^)(\d{1,3}):(\d\d)(?::(\d\d(?:[.,]\d+)?))?\s*([ap]m)?\s*(?:Z|UTC|GMT)?\s*(?:([+-])(\d\d):?(\d\d)?)?$/i;
/** Tried on a date once all its punctuation is spaces. */
const DATE_FORMATS = [
  '%Y %m %d',
  '%Y%m%d',
  '%d %m %Y',
  '%m %d %Y',
  '%d %m %y',
  '%m %d %y',
  '%d %b %Y',
  '%d %B %Y',
  '%b %d %Y',
  '%B %d %Y',
  '%d %b %y',
];
const DAY_MICROSECONDS = 86_400e6;

export type TimeCell = Pick<Row, 'line' | 'unit'> & { time: string };

export function arrivalsMs(cells: readonly TimeCell[], unit: TimeUnit | undefined): number[] {
  const microseconds = cells[0] && NUMBER.test(cells[0].time) ? fromNumbers(cells, unit) : fromClocks(cells);
  const first = least(microseconds) ?? 0;
  return microseconds.map((time) => Math.round(Math.round(time - first) / 1e3));
}

function badTime(
  { line, time }: TimeCell,
  reason = 'is not a time. Use a number, or a date and time such as 2026-08-27 14:03:59',
): Error {
  return badLine(line, time === '' ? 'the time is missing.' : `the time ${quote(time)} ${reason}.`);
}

function fromNumbers(cells: readonly TimeCell[], chosen: TimeUnit | undefined): number[] {
  const numbers = cells.map((cell) => {
    const value = NUMBER.test(cell.time) ? Number(cell.time.replace(',', '.')) : Number.NaN;
    if (!Number.isFinite(value)) throw badTime(cell, 'is not a plain number, as the first row’s is');
    return value;
  });
  // Only one unit puts a Unix time in this century.
  const start = least(numbers) ?? 0;
  const sinceEpoch = TIME_UNITS.find((unit) => start * MICROSECONDS[unit] > 9e14 && start * MICROSECONDS[unit] < 4e15);
  const unit = chosen ?? sinceEpoch ?? cells[0]?.unit;
  if (!unit)
    throw badTime(
      cells[0] as TimeCell,
      'has no unit. Choose a time unit (--time-unit), or end the column’s name with _s or _ms',
    );
  return numbers.map((value) => value * MICROSECONDS[unit]);
}

function fromClocks(cells: readonly TimeCell[]): number[] {
  const dates = new Map<string, TimeCell>();
  const clocks = cells.map((cell) => {
    const [, day, hours, minutes, seconds = '0', half, sign, zoneHours, zoneMinutes = 0] =
      cell.time.slice(0, 80).match(CLOCK) ?? [];
    const second = Number(seconds.replace(',', '.'));
    if (day === undefined || Number(minutes) > 59 || second >= 61 || (day !== '' && Number(hours) > 24))
      throw badTime(cell);
    const hour = half ? (Number(hours) % 12) + (half.toLowerCase() === 'pm' ? 12 : 0) : Number(hours);
    const zone = sign ? Number(`${sign}1`) * (60 * Number(zoneHours) + Number(zoneMinutes)) : 0;
    const date = day
      .replace(/^(mon|tue|wed|thu|fri|sat|sun)\w*/i, '')
      .replace(/[\s,./@-]+/g, ' ')
      .trim();
    if (!dates.has(date)) dates.set(date, cell);
    return { date, microseconds: (60 * hour + Number(minutes) - zone) * 60e6 + Math.round(second * 1e6) };
  });
  if (dates.size === 1 && dates.has('')) return acrossMidnight(clocks.map(({ microseconds }) => microseconds));
  const days = dayNumbers(dates);
  return clocks.map(({ date, microseconds }) => (days.get(date) ?? 0) * DAY_MICROSECONDS + microseconds);
}

/** With no dates, a clock that goes back by over half a day has passed midnight. */
function acrossMidnight(times: number[]): number[] {
  let days = 0;
  return times.map((time, index) => {
    if ((times[index - 1] ?? 0) - time > DAY_MICROSECONDS / 2) days++;
    return time + days * DAY_MICROSECONDS;
  });
}

/** Only the gaps between dates matter, so 01/02 may be read either way until a second date makes the two differ. */
function dayNumbers(dates: Map<string, TimeCell>): Map<string, number> {
  let readings = DATE_FORMATS.map((format) => ({ format, days: new Map<string, number>() }));
  for (const [date, cell] of dates) {
    readings = readings.filter(({ format, days }) => {
      const day = dayNumber(date, format);
      return day !== null && days.set(date, day);
    });
    if (readings.length === 0)
      throw badTime(
        cell,
        `has a date that does not exist, or is not written like ${cell === dates.values().next().value ? '2026-08-27' : 'those above it'}`,
      );
  }
  const gaps = readings.map(({ days }) => [...days.values()].map((day, _, [first = 0]) => day - first).join());
  if (new Set(gaps).size > 1)
    throw badTime([...dates.values()][1] as TimeCell, 'could be day first or month first. Write dates as 2026-08-27');
  return readings[0]?.days ?? new Map();
}

/** d3 rolls a 13th month over into the next year, so the date is written out again and compared. */
function dayNumber(date: string, format: string): number | null {
  const parsed = utcParse(format)(date);
  const plain = (text: string): string => text.toLowerCase().replace(/\b0+/g, '');
  if (!parsed || parsed.getUTCFullYear() < 1970 || plain(utcFormat(format)(parsed)) !== plain(date)) return null;
  return (parsed.getTime() * 1e3) / DAY_MICROSECONDS;
}
