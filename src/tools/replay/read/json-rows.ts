// Rows from JSON Lines, a JSON list, or lists inside an envelope, such as an API's answer or a batch of spans.
import { badLine } from './choices';
import type { LayoutOf } from './columns';
import { type ObjectText, objectsInLists, outermostObjects } from './json-spans';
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
