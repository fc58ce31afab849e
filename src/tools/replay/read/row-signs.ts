// What a row's other cells say about it.

import { count } from '../../../base/format';
import { sha256Hex } from '../../../base/hash';
import { badLine } from './choices';
import { bare, type Column, type Layout } from './columns';
import { type Row, textOf } from './row';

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

/** LiteLLM logs a hash of the key, unless it was set up not to. */
export function withoutSecret(key: string): string {
  return /^[\da-f]{64}$/.test(key) ? key : `key-${sha256Hex(key).slice(0, 12)}`;
}

export function refuseMisshapen(row: Row, { sources, requestCount }: Layout): void {
  const { line, cells, names } = row;
  const isCut = ({ index }: Column): boolean => index >= cells.length;
  const { time, prompt, output, tenant } = sources;
  if (cells.length < names.length && [time, prompt, output, tenant].some(([best]) => best?.columns.some(isCut)))
    throw badLine(line, `it has only ${cells.length} of the header’s ${names.length} cells.`);
  const requests = requestCount ? Number(textOf(row, requestCount.columns[0] as Column)) : 0;
  if (requests > 1)
    throw badLine(line, `it adds up ${count(requests)} requests, which hides their lengths. Export one row for each.`);
}

/** A trace of spans also has those of HTTP calls, databases and tools. */
export function isOtherSpan(row: Row): boolean {
  const filled = row.names.map((name, index) => ({ name, index })).filter((column) => textOf(row, column) !== '');
  const operation = filled.find(({ name }) => name.endsWith('gen_ai.operation.name'));
  if (operation) return /tool|agent|workflow/.test(textOf(row, operation));
  return (
    filled.some(({ name }) => bare(name).endsWith('spanid')) &&
    !filled.some(({ name }) => /gen_ai|llm|model/i.test(name))
  );
}
