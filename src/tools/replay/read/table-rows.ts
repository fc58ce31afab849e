// Rows from a table with any separator, under any titles.
import { greatest, zip } from 'd3';
import Papa from 'papaparse';
import { inputError } from '../../../base/errors';
import { countLines } from '../../../base/json-objects';
import { parseWhole } from '../../../base/numbers';
import { badLine } from './choices';
import type { Layout, LayoutOf } from './columns';
import { flatten, mayHoldJson, type RowListener } from './row';
import { withoutSecret } from './secrets';

const SEPARATORS = [',', '\t', ';', '|', ' '];
/** How far down title rows may push the header. */
const MAX_TITLE_LINES = 50;
const MAX_HEADER_CHARACTERS = 100_000;
const NOT_A_TRACE =
  'It is neither JSON nor a table with a header row. If it is an engine’s log or settings, give it to kvlab check.';

export interface Header {
  separator: string;
  names: string[];
  /** The lines above it. */
  titles: string[];
  /** Where the line below it starts. */
  end: number;
}

function tidy(text: string, separator: string): string {
  return separator === ' '
    ? text.replace(/^ +/gm, '').replace(/ +/g, ' ')
    : text.replaceAll(`${separator} "`, `${separator}"`);
}

function cellsOf(line: string, separator: string): string[] {
  const text = tidy(line.slice(0, MAX_HEADER_CHARACTERS), separator);
  return (Papa.parse<string[]>(text, { delimiter: separator, newline: '\n' }).data[0] ?? []).map(nameOf);
}

const nameOf = (cell: string): string => withoutSecret(cell.trim());

/** A single known name could be a word in a title. */
function likenessToHeader({ sources: { time, prompt, output } }: Layout): number {
  const known = [time, prompt, output].filter((sources) => sources.length > 0).length;
  return known > 1 ? known : 0;
}

/** The first line with the most known names. With none, the first of the widest, so that its names can be listed. */
export function findHeader(text: string, layoutOf: LayoutOf): Header {
  const lines = text.split('\n', MAX_TITLE_LINES);
  const candidates = lines.flatMap((line, index) =>
    SEPARATORS.map((separator) => {
      const names = cellsOf(line, separator);
      const width = separator === ' ' ? Math.min(names.length, 1.5) : names.filter(Boolean).length;
      return { index, separator, names, width, likeness: likenessToHeader(layoutOf(names)) };
    }),
  );
  const best = greatest(candidates, (a, b) => a.likeness - b.likeness || (a.likeness > 0 ? 0 : a.width - b.width));
  const { index = 0, separator = ',', names = [], likeness = 0 } = best ?? {};
  const below = cellsOf(lines.slice(index + 1).find((line) => /\w/.test(line)) ?? '', separator);
  const isTable =
    below.length >= Math.max(2, names.length - 1) &&
    below.some((cell) => isNumber(cell) || mayHoldJson(cell)) &&
    !names.some(isNumber);
  const settings = names.filter((name) => /\w=/.test(name)).length;
  if (likeness > 0 ? settings > 1 : settings > 0 || !isTable) throw inputError(NOT_A_TRACE);
  return { separator, names, titles: lines.slice(0, index), end: lines.slice(0, index + 1).join('\n').length + 1 };
}

export function readTableRows(text: string, header: Header, layoutOf: LayoutOf, listener: RowListener): void {
  const { separator, titles } = header;
  let { names } = header;
  const promptIn = (cells: string[]): string => cells[layoutOf(names).sources.prompt[0]?.columns[0]?.index ?? -1] ?? '';
  const looksLikeRow = (line: string): boolean => {
    const cells = line.split(separator);
    return cells.length >= names.length && parseWhole(promptIn(cells)) !== undefined;
  };
  for (const [index, title] of titles.entries()) {
    if (looksLikeRow(title)) listener.onRemark('strayRow', index + 1);
    else if (cellsOf(title, separator).some(Boolean)) listener.onRemark('otherLine', index + 1);
  }

  const take = (cells: string[], line: number): boolean => {
    if (cells.every(isBlank)) return true;
    if (cells.length < names.length && cells[0]?.startsWith('#')) listener.onRemark('otherLine', line);
    // Files that were joined each bring a header, whose order may differ.
    else if (!/\d/.test(promptIn(cells)) && isHeader(cells, layoutOf(names), layoutOf)) names = cells.map(nameOf);
    else if (!cells.slice(names.length).every(isBlank)) {
      const widths = `it has ${cells.length} cells, and the header has ${names.length}`;
      throw badLine(line, `${widths}. Put a value that holds the separator in quotes.`);
    } else if (cells.length >= names.length && cells.some(mayHoldJson))
      return listener.onRow(flatten(line, zip(names, cells) as [string, string][]));
    else return listener.onRow({ line, names, cells });
    return true;
  };

  const body = tidy(text.slice(header.end), separator);
  let [line, start] = [titles.length + 2, 0];
  Papa.parse<string[]>(body, {
    delimiter: separator,
    newline: '\n',
    // The fast mode splits the whole text into lines first.
    fastMode: false,
    step({ data: cells, errors: [error], meta: { cursor } }, parser) {
      const lines = body.slice(start, cursor).split('\n');
      // Two stray quotes can pair up, and make one valid cell of the rows between them.
      if (error || (lines.length > 1 && cells.some(hasLineBreak) && lines.filter(looksLikeRow).length > 1)) {
        const mend = 'Close it, and write a quote inside a cell as "".';
        throw badLine(line + countLines(body, start, error?.index ?? start), `a quote is not closed. ${mend}`);
      }
      if (!take(cells, line)) parser.abort();
      [line, start] = [line + lines.length - 1, cursor];
    },
  });
}

const isBlank = (cell: string): boolean => cell.trim() === '';
const isNumber = (cell: string): boolean => parseWhole(cell) !== undefined;
const hasLineBreak = (cell: string): boolean => cell.includes('\n');

function isHeader(cells: string[], current: Layout, layoutOf: LayoutOf): boolean {
  const repeats = cells.every((cell, index) => cell.trim() === current.names[index]);
  return repeats || likenessToHeader(layoutOf(cells)) >= Math.max(1, likenessToHeader(current));
}
