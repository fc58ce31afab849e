// Rows from JSON Lines, a JSON list, or lists inside an envelope, such as an API's answer or a batch of spans.

import { createScanner, type JSONScanner } from 'jsonc-parser';
import { badLine } from './choices';
import type { LayoutOf } from './columns';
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
  const open = ({ source, line }: ObjectText, isLone: boolean, inherited: unknown) => {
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

  const visit = (object: ObjectText, isLone: boolean, inherited?: unknown, depth = 0): boolean => {
    if (depth > MAX_DEPTH) throw badLine(object.line, `lists nest more than ${MAX_DEPTH} deep.`);
    const { row, lists, resource } = open(object, isLone, inherited);
    if (row) return listener.onRow(row);
    for (const inner of objectsInLists(object, lists)) if (!visit(inner, false, resource, depth + 1)) return false;
    return true;
  };

  for (const object of outermostObjects(text, listener.onCutOff)) if (!visit(object, object.isLone)) return;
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
}

/** As a number, a longer id would be rounded into its neighbour. */
const EXACT_DIGITS = 15;

class Tokens {
  private readonly scanner: JSONScanner;

  constructor(
    private readonly text: string,
    private readonly firstLine: number,
  ) {
    this.scanner = createScanner(text, true);
  }

  get line(): number {
    return this.firstLine + this.scanner.getTokenStartLine();
  }

  get value(): string {
    return this.scanner.getTokenValue();
  }

  /** The first character of the next token, which tells its kind. Undefined at the end. */
  next(): string | undefined {
    this.scanner.scan();
    return this.text[this.scanner.getTokenOffset()];
  }

  skipLine(): void {
    const end = this.text.indexOf('\n', this.scanner.getTokenOffset());
    this.scanner.setPosition(end < 0 ? this.text.length : end);
  }

  /** Having just read its opening brace. */
  takeObject(): ObjectText {
    const { line, scanner, text } = this;
    let [source, from] = ['', scanner.getTokenOffset()];
    for (let depth = 1; depth > 0; ) {
      const token = this.next();
      if (token === undefined) throw badLine(line, 'this is not a whole JSON object.');
      if (token === '{') depth++;
      else if (token === '}') depth--;
      else if (token !== '"' && scanner.getTokenLength() > EXACT_DIGITS && /^\d+$/.test(this.value)) {
        source += `${text.slice(from, scanner.getTokenOffset())}"${this.value}"`;
        from = scanner.getPosition();
      }
    }
    return { source: source + text.slice(from, scanner.getPosition()), line };
  }
}

/** The outermost objects, one to a line or in lists. `isLone` marks one that is the whole text. */
function* outermostObjects(text: string, onCutOff: () => void): Iterable<ObjectText & { isLone: boolean }> {
  const tokens = new Tokens(text, 1);
  let [openLists, objects] = [0, 0];
  for (let token = tokens.next(); token !== undefined; ) {
    const object = token === '{' && tokens.takeObject();
    if (token === '[') openLists++;
    else if (token === ']') openLists--;
    else if (token === '#') tokens.skipLine();
    else if (!object && token.trim() !== '' && token !== ',') throw badLine(tokens.line, 'this is not a JSON object.');
    token = tokens.next();
    if (object) yield { ...object, isLone: objects++ === 0 && token === undefined };
  }
  if (openLists > 0) onCutOff();
}

/** The objects in those lists of an object that have these keys. */
function* objectsInLists({ source, line }: ObjectText, lists: ReadonlySet<string>): Iterable<ObjectText> {
  const tokens = new Tokens(source, line);
  const isWanted: boolean[] = [];
  let key = '';
  for (let token = tokens.next(); token !== undefined; token = tokens.next()) {
    if (token === '{' && isWanted.at(-1)) yield tokens.takeObject();
    else if (token === '{' || token === '[') isWanted.push(token === '[' && (isWanted.at(-1) || lists.has(key)));
    else if (token === '}' || token === ']') isWanted.pop();
    else if (token !== ',' && isWanted.at(-1)) throw badLine(tokens.line, 'this is not a JSON object.');
    else if (token === '"') key = tokens.value;
  }
}
