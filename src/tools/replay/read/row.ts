// A row of any export, as named cells. What is nested gets a dotted name.

import { count } from '../../../base/format';
import { parseWhole } from '../../../base/numbers';
import { badLine } from './choices';
import type { Column, Layout, Source } from './columns';
import { bare, NOBODY } from './names';
import { withoutSecret } from './secrets';
import type { Remark } from './summary';

export interface Row {
  line: number;
  names: readonly string[];
  /** Fewer than the names if the row of a table ends early. */
  cells: readonly unknown[];
}

export interface RowListener {
  /** Returns false to hear no more. */
  onRow(row: Row): boolean;
  onRemark(remark: Remark, line: number): void;
  /** These rows are a page of so many. */
  onPage?(rows: number): void;
}

export type JsonObject = Record<string, unknown>;

const MAX_DEPTH = 6;
const MAX_COLUMNS = 2_000;
const OTHER_SPAN = /^(span|event|tool|agent|chain|retriever|evaluator|guardrail)$/i;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** OpenTelemetry and Jaeger write a span's attributes as a list of keys and values. */
export function isAttributeList(value: unknown): value is { key: string; value?: unknown }[] {
  return Array.isArray(value) && isObject(value[0]) && 'value' in value[0] && value.every(hasKey);
}

const hasKey = (entry: unknown): boolean => isObject(entry) && typeof entry.key === 'string';

export function textOf({ cells }: Row, { index }: Column): string {
  const value = cells[index] ?? '';
  return (typeof value === 'object' ? JSON.stringify(value) : String(value)).trim();
}

/** Gateways keep their metadata as JSON inside a text. */
export function mayHoldJson(cell: unknown): cell is string {
  return typeof cell === 'string' && /^(\[\s*)?\{\s*"/.test(cell);
}

export function flatten(line: number, entries: Iterable<[string, unknown]>): Row {
  const [names, cells]: [string[], unknown[]] = [[], []];
  const add = (name: string, value: unknown, depth: number, isInList = false): void => {
    if (depth > MAX_DEPTH || (depth > 0 && names.length > MAX_COLUMNS)) return;
    if (isObject(value)) {
      for (const [key, inner] of Object.entries(value))
        add(`${name}.${withoutSecret(key)}`, inner, depth + 1, isInList);
    } else if (isAttributeList(value)) {
      for (const entry of value) add(`${name}.${withoutSecret(entry.key)}`, untyped(entry.value), depth + 1, isInList);
    } else if (!isInList || (/cache/i.test(name) && Number(value) > 0)) {
      names.push(name);
      cells.push(value);
      // A streamed reply may count its cached tokens only in one of its events.
      if (Array.isArray(value)) for (const event of value.filter(isObject)) add(name, event, depth, true);
      const inner = mayHoldJson(value) && parsed(value);
      if (isObject(inner) || isAttributeList(inner)) add(name, inner, depth);
    }
  };
  for (const [name, value] of entries) add(withoutSecret(name), value, 0);
  return { line, names, cells };
}

/** OTLP wraps each value in its type, as in `{ "intValue": "900" }`. */
function untyped(value: unknown): unknown {
  const inner = isObject(value) ? Object.values(value)[0] : value;
  return isObject(inner) && 'values' in inner ? inner.values : inner;
}

export function parsed(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    return undefined;
  }
}

// What a row's other cells say about it.

export type Claim = [column: string, name: string];

/** Each name that the row gives in these columns. A gateway's word for nobody counts only where there is no other. */
export function claimsIn(row: Row, sources: readonly Source[]): Claim[] {
  const all = sources.map(({ name, columns }): Claim => [name, textOf(row, columns[0] as Column)]);
  const filled = all.filter(([, text]) => text !== '');
  return filled.every(([, text]) => NOBODY.has(text)) ? filled : filled.filter(([, text]) => !NOBODY.has(text));
}

/** By the engine, and not from the gateway's own cache. */
export function saysServed(row: Row): boolean {
  const says = (name: RegExp, value: RegExp): boolean =>
    row.names.some((each, index) => name.test(bare(each)) && value.test(textOf(row, { name: each, index })));
  return says(/(status(code)?|success)$/, /^(200|true|ok|success)$/i) && !says(/^cache(d|hit)$/, /^(true|1)$/i);
}

/** A column may be called `cached` or `cache_write`, and hold a yes or a no. */
export function isCount(text: string, { name }: Column): boolean {
  return /^\d/.test(text) && (text !== '1' || /token/i.test(name));
}

export function refuseMisshapen(row: Row, { sources, requestCount }: Layout): void {
  const { line, cells, names } = row;
  const isCut = ({ index }: Column): boolean => index >= cells.length;
  const { time, prompt, output, tenant } = sources;
  if (cells.length < names.length && [time, prompt, output, tenant].some(([best]) => best?.columns.some(isCut)))
    throw badLine(line, `it has only ${cells.length} of the header’s ${names.length} cells.`);
  const requests = requestCount ? (parseWhole(textOf(row, requestCount.columns[0] as Column)) ?? 0) : 0;
  if (requests > 1)
    throw badLine(line, `it adds up ${count(requests)} requests, which hides their lengths. Export one row for each.`);
}

/** A trace of spans also has those of HTTP calls, databases and tools. */
export function isOtherSpan(row: Row): boolean {
  const filled = row.names.map((name, index) => ({ name, index })).filter((column) => textOf(row, column) !== '');
  const operation = filled.find(({ name }) => name.endsWith('gen_ai.operation.name'));
  if (operation) return /tool|agent|workflow/.test(textOf(row, operation));
  if (filled.some((column) => /^(run_)?type$/.test(column.name) && OTHER_SPAN.test(textOf(row, column)))) return true;
  return (
    filled.some(({ name }) => bare(name).endsWith('spanid')) &&
    !filled.some(({ name }) => /gen_ai|llm|model/i.test(name))
  );
}
