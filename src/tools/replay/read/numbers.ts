// Numbers in cells, where a comma or a point may mark either decimals or thousands.
import { count, quote } from '../../../base/format';
import { parseWhole } from '../../../base/numbers';
import { LIMITS } from '../../../scenario/limits';
import { atLine, badLine, type Choices, Question } from './choices';
import { describeCell } from './secrets';

export type DecimalMark = NonNullable<Choices['decimal']>;

const GROUPED = {
  point: /^[+-]?[1-9]\d{0,2}([,_'’\s]\d{3})+(\.\d*)?$/,
  comma: /^[+-]?[1-9]\d{0,2}([._'’\s]\d{3})+(,\d*)?$/,
};
const PLAIN = {
  point: /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i,
  comma: /^[+-]?(\d+(,\d*)?|,\d+)(e[+-]?\d+)?$/i,
};

export function parseNumber(text: string, mark: DecimalMark): number | undefined {
  if (!PLAIN[mark].test(text) && !GROUPED[mark].test(text)) return undefined;
  const value = Number(text.replace(mark === 'point' ? /[,_'’\s]/g : /[._'’\s]/g, '').replace(',', '.'));
  return Number.isFinite(value) ? value : undefined;
}

export function twoReadings(line: number, what: string, text: string): Question {
  const [point, comma] = [parseNumber(text, 'point'), parseNumber(text, 'comma')];
  const readings = `${point} if decimals follow a point, and ${comma} if they follow a comma`;
  return new Question(['decimal'], atLine(line, `the ${what} ${quote(text)} is ${readings}.`));
}

/** Data frames write a whole number as 12.0, and spreadsheets as 1.2E+01 or 1,200. */
export function parseTokens(text: string, what: string, line: number, mark: DecimalMark | undefined): number {
  const tokens = mark ? parseNumber(text, mark) : (parseWhole(text) ?? eitherWay(text, what, line));
  if (tokens !== undefined && Number.isInteger(tokens) && tokens >= 0 && tokens <= LIMITS.contextTokens) return tokens;
  throw badLine(
    line,
    `${describeCell(what, text)} is not a whole number of tokens, up to ${count(LIMITS.contextTokens)}.`,
  );
}

function eitherWay(text: string, what: string, line: number): number | undefined {
  const [point, comma] = [parseNumber(text, 'point'), parseNumber(text, 'comma')];
  if (point !== undefined && comma !== undefined && point !== comma) throw twoReadings(line, what, text);
  return point ?? comma;
}
