// From the text of a trace to its cells, as CSV with any separator, JSON Lines or a JSON list.
import { dsvFormat } from 'd3';

import { type InputError, inputError } from '../../base/errors';
import { count } from '../../base/format';
import { countLines, endOfObject } from '../../base/json-objects';
import { type Column, describeMissing, type Layout, layoutOf, missingColumns } from './columns';

export type Row = { line: number } & Omit<Layout, 'at'> & Partial<Record<Column, string>>;

const SEPARATORS = [',', '\t', ';', '|', ' '];
/** How far down title rows may push the header. */
const MAX_TITLE_LINES = 50;

export function badLine(line: number, message: string): InputError {
  return inputError(`Line ${count(line)}: ${message}`);
}

/** Calls back with each row, so that the cells of a large file are never all in memory. */
export function readRows(contents: string, onRow: (row: Row) => void): void {
  const text = contents
    .replace(/^\uFEFF/, '')
    .replace(/\r\n?/g, '\n')
    .replace(/^```\w*$/gm, '');
  if (text.trim() === '') throw inputError('The file is empty.');
  if (/^\s*((#|\/\/).*\n\s*)*\[?\s*\{/.test(text)) readJson(text, onRow);
  else readSeparated(text, onRow);
}

function rowOf(cells: readonly unknown[], { at, unit, tenantColumn }: Layout, line: number): Row {
  const cell = (index: number | undefined): string | undefined => {
    const value = cells[index ?? -1] ?? '';
    return index === undefined ? undefined : (typeof value === 'object' ? JSON.stringify(value) : String(value)).trim();
  };
  return {
    line,
    unit,
    tenantColumn,
    time: cell(at.time),
    prompt: cell(at.prompt),
    output: cell(at.output),
    tenant: cell(at.tenant),
    id: cell(at.id),
  };
}

function readJson(text: string, onRow: (row: Row) => void): void {
  let known: { keys: string; layout: Layout } | undefined;
  for (const { source, line } of objectsIn(text)) {
    let object: object;
    try {
      object = JSON.parse(source);
    } catch {
      throw badLine(line, 'this is not a whole JSON object.');
    }
    const keys = Object.keys(object);
    if (known?.keys !== keys.join()) known = { keys: keys.join(), layout: layoutOf(keys) };
    const missing = missingColumns(known.layout);
    if (missing.length > 0) throw badLine(line, `it has no ${describeMissing(missing)}.`);
    onRow(rowOf(Object.values(object), known.layout, line));
  }
}

/** The outermost objects, however they are laid out over lines. */
function* objectsIn(text: string): Iterable<{ source: string; line: number }> {
  const gap = /(?:[\s,[\]]+|(?:#|\/\/).*)*/y;
  for (let [start, line] = [0, 1]; ; ) {
    gap.lastIndex = start;
    gap.test(text);
    line += countLines(text, start, gap.lastIndex);
    start = gap.lastIndex;
    if (start === text.length) return;
    if (text[start] !== '{') throw badLine(line, 'this is not a JSON object.');
    const source = text.slice(start, endOfObject(text, start) ?? start + 1);
    yield { source, line };
    [start, line] = [start + source.length, line + countLines(text, start, start + source.length)];
  }
}

function readSeparated(text: string, onRow: (row: Row) => void): void {
  const lines = text.split('\n', MAX_TITLE_LINES);
  const candidates = lines.flatMap((header, index) =>
    SEPARATORS.map((separator) => {
      const cells = cellsOf(separator, header)[0] ?? [];
      const layout = layoutOf(cells);
      return { index, separator, layout, width: cells.length, missing: missingColumns(layout) };
    }),
  );
  const best = candidates.reduce((a, b) => (b.missing.length < a.missing.length ? b : a));
  const { index, separator, layout, width, missing } = best;
  if (missing.length === 3)
    throw inputError(`No header row was found. It needs columns for ${describeMissing(missing)}.`);
  if (missing.length > 0) throw badLine(index + 1, `the header has no column for ${describeMissing(missing)}.`);

  const body = text.slice(lines.slice(0, index + 1).join('\n').length + 1);
  let line = index + 2;
  cellsOf(separator, body, (cells) => {
    const isBlank = cells.every((cell) => cell.trim() === '') || (cells.length < width && cells[0]?.startsWith('#'));
    // Files that were joined repeat their header.
    const isHeader = !/\d/.test(cells[layout.at.prompt ?? 0] ?? '') && missingColumns(layoutOf(cells)).length === 0;
    if (!isBlank && !isHeader) {
      if (cells.slice(width).some((cell) => cell.trim() !== '')) {
        throw badLine(
          line,
          `it has ${cells.length} cells, and the header has ${width}. Put a value that holds the separator in quotes.`,
        );
      }
      onRow(rowOf(cells, layout, line));
    }
    line += cells.join().split('\n').length;
  });
}

function cellsOf(separator: string, text: string, onCells?: (cells: string[]) => void): string[][] {
  const tidy =
    separator === ' '
      ? text.replace(/^ +/gm, '').replace(/ +/g, ' ')
      : text.replaceAll(`${separator} "`, `${separator}"`);
  return dsvFormat(separator).parseRows(tidy, (cells) => (onCells ? void onCells(cells) : cells));
}
