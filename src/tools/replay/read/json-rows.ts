// Rows from JSON Lines, a JSON list, or lists inside an envelope, such as an API's answer or a batch of spans.

import { createScanner, type JSONScanner } from 'jsonc-parser';
import { badLine } from './choices';
import type { Layout, LayoutOf } from './columns';
import { LIST_NAMES } from './names';
import { flatten, isAttributeList, isObject, type JsonObject, parsed, type Row, type RowListener } from './row';

const MAX_DEPTH = 8;
const ROWS_IN_ALL = /(^|\.)total(_?count|_?items)?$/i;

type List = [key: string, items: unknown[]];

export function readJsonRows(text: string, layoutOf: LayoutOf, listener: RowListener): void {
  const has = (row: Row, field: 'prompt' | 'time'): boolean => layoutOf(row.names).sources[field].length > 0;

  const holdsRequests = ([, items]: List, depth = 0): boolean =>
    depth < MAX_DEPTH &&
    items.some(
      (item) =>
        isObject(item) &&
        (has(flatten(0, Object.entries(item)), 'prompt') ||
          listsIn(item).some((list) => holdsRequests(list, depth + 1))),
    );

  /** None if the object is itself a row. An envelope may have totals that look like a request's lengths. */
  const listsOfRows = (object: JsonObject, row: Row, isLone: boolean): List[] => {
    const lists = listsIn(object);
    if (has(row, 'prompt')) return lists.filter((list) => (isLone || LIST_NAMES.has(list[0])) && holdsRequests(list));
    const known = lists.filter((list) => holdsRequests(list) || (LIST_NAMES.has(list[0]) && !has(row, 'time')));
    return known.length === 0 && isLone ? lists.filter(([, items]) => isObject(items[0])) : known;
  };

  /** Apart from `visit`, so that the parsed form of a large envelope is let go before its rows are read. */
  const open = ({ source, line, isLone = false }: ObjectText, inherited: unknown) => {
    const object = parsed(source);
    if (!isObject(object)) throw badLine(line, 'this is not a whole JSON object.');
    // A batch of spans says once what they all share.
    const resource = object.resource ?? inherited;
    const row = flatten(line, Object.entries(resource === undefined ? object : { ...object, resource }));
    const lists = new Set(listsOfRows(object, row, isLone).map(([key]) => key));
    const total =
      lists.size > 0 &&
      row.names.some((name) => /page/i.test(name)) &&
      row.cells[row.names.findIndex((name) => ROWS_IN_ALL.test(name))];
    if (typeof total === 'number') listener.onPage?.(total);
    return { row: lists.size === 0 ? row : undefined, lists, resource };
  };

  const visit = (object: ObjectText, inherited?: unknown, depth = 0): boolean => {
    if (depth > MAX_DEPTH) throw badLine(object.line, `lists nest more than ${MAX_DEPTH} deep.`);
    const { row, lists, resource } = open(object, inherited);
    if (row) return unzipped(row, layoutOf(row.names)).every((each) => listener.onRow(each));
    for (const inner of objectsIn(object, listener, lists)) if (!visit(inner, resource, depth + 1)) return false;
    return true;
  };

  for (const object of objectsIn({ source: text, line: 1 }, listener)) if (!visit(object)) return;
}

/** A benchmark's details have a list for each field, with an entry for each request. */
function unzipped(row: Row, { sources: { prompt, output } }: Layout): Row[] {
  const [prompts, outputs] = [prompt, output].map(([best]) => row.cells[best?.columns[0]?.index ?? -1]);
  const isColumn = (cell: unknown): cell is unknown[] =>
    Array.isArray(cell) && cell.length === (prompts as unknown[]).length;
  if (!Array.isArray(prompts) || prompts.length === 0 || !isColumn(outputs)) return [row];
  return prompts.map((_, index) => ({ ...row, cells: row.cells.map((cell) => (isColumn(cell) ? cell[index] : cell)) }));
}

/** The lists of objects that an object has, however nested, but not those inside other lists. */
function listsIn(object: JsonObject, depth = 0): List[] {
  const lists: List[] = [];
  for (const [key, value] of Object.entries(object)) {
    if (isObject(value) && depth < MAX_DEPTH) lists.push(...listsIn(value, depth + 1));
    else if (Array.isArray(value) && !isAttributeList(value) && (value.length === 0 || value.some(isObject)))
      lists.push([key, value]);
  }
  return lists;
}

// Where the objects are in a text of JSON, with their lines. One parse of the whole would lose the lines.

interface ObjectText {
  source: string;
  line: number;
  /** It is the whole text. */
  isLone?: boolean;
}

/** Python writes the first two, which JSON lacks. As a number, a long id would be rounded into its neighbour. */
const KEPT_AS_TEXT = /^(NaN|Infinity|\d{16,})$/;

/** Having just read its opening brace. */
function takeObject(text: string, scanner: JSONScanner, line: number): string {
  let [source, from] = ['', scanner.getTokenOffset()];
  for (let depth = 1; depth > 0; ) {
    const token = nextToken(text, scanner);
    if (token === undefined) throw badLine(line, 'this is not a whole JSON object.');
    if (token === '{') depth++;
    else if (token === '}') depth--;
    else if (token !== '"' && KEPT_AS_TEXT.test(scanner.getTokenValue())) {
      source += `${text.slice(from, scanner.getTokenOffset()).replace(/-$/, '')}"${scanner.getTokenValue()}"`;
      from = scanner.getPosition();
    }
  }
  return source + text.slice(from, scanner.getPosition());
}

/** The first character of the next token, which tells its kind. Undefined at the end. */
function nextToken(text: string, scanner: JSONScanner): string | undefined {
  scanner.scan();
  return text[scanner.getTokenOffset()];
}

const endOfLine = (text: string, from: number): number => (text.indexOf('\n', from) + 1 || text.length + 1) - 1;

/** The outermost objects, one to a line or in lists. Given `lists`, those in the lists that have these keys. */
function* objectsIn(within: ObjectText, listener: RowListener, lists?: ReadonlySet<string>): Iterable<ObjectText> {
  const { source } = within;
  const scanner = createScanner(source, true);
  const isWanted = [lists === undefined];
  let [key, line, objects] = ['', within.line, 0];
  for (let token = nextToken(source, scanner); token !== undefined; token = nextToken(source, scanner)) {
    line = within.line + scanner.getTokenStartLine();
    if (token === '{' && isWanted.at(-1)) {
      const object = takeObject(source, scanner, line);
      yield { source: object, line, isLone: objects++ === 0 && source.slice(scanner.getPosition()).trim() === '' };
    } else if (token === '{' || token === '[')
      isWanted.push(token === '[' && Boolean(isWanted.at(-1) || lists?.has(key)));
    else if ((token === '}' || token === ']') && isWanted.length > 1) isWanted.pop();
    else if (token === '#') scanner.setPosition(endOfLine(source, scanner.getTokenOffset()));
    else if (!/[,\s]/.test(token) && isWanted.at(-1)) throw badLine(line, 'this is not a JSON object.');
    else if (token === '"') key = scanner.getTokenValue();
  }
  if (isWanted.length > 1) listener.onRemark('unclosed', line);
}
