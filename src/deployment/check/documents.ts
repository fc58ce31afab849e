// JSON in a file or a paste: /server_info, /v1/models, a scenario, or a log line wrapped by a collector.
import { type Node as JsonNode, parseTree } from 'jsonc-parser';
import { readArgument } from './arguments';
import type { Facts } from './node';

const MAX_DEPTH = 64;
const JSON_PARTS = /"(?:[^"\\\n]|\\.)*"|\n\{|[[\]{}]/g;

/** Where the object that opens at `start` ends, or null if it is cut off. The next unindented one ends the search. */
export function endOfObject(text: string, start: number): number | null {
  let depth = 0;
  JSON_PARTS.lastIndex = start;
  for (let part = JSON_PARTS.exec(text); part && part[0] !== '\n{' && depth < MAX_DEPTH; part = JSON_PARTS.exec(text)) {
    if ('[{'.includes(part[0])) depth++;
    if (']}'.includes(part[0]) && --depth === 0) return JSON_PARTS.lastIndex;
  }
  return null;
}

export type Document =
  | { kind: 'workers'; workers: Facts[] }
  | { kind: 'models'; facts: Facts }
  | { kind: 'scenario' }
  | { kind: 'log'; message: string };

/** The parser is a forgiving one, as Python writes Infinity and NaN into its JSON. */
export function readDocument(text: string, firstLine: number): Document {
  const fields = fieldsOf(parseTree(text));
  const factsOf = (object: Map<string, JsonNode>): Facts =>
    Object.assign(
      {},
      ...[...object].map(([name, { value, offset }]) =>
        value === null ? {} : readArgument(name, String(value), firstLine + countLines(text, 0, offset)),
      ),
    );
  const listed = (name: string): Facts[] =>
    (fields.get(name)?.type === 'array' ? (fields.get(name)?.children ?? []) : []).map((item) =>
      factsOf(fieldsOf(item)),
    );

  if (fields.has('deployment') || fields.has('lanes')) return { kind: 'scenario' };
  const { contextTokens } = listed('data').find((model) => model.contextTokens) ?? {};
  if (contextTokens) return { kind: 'models', facts: { contextTokens } };
  // Some routers list their workers.
  const workers = [factsOf(fields), ...listed('prefill'), ...listed('decode')].filter(
    (facts) => facts.role ?? facts.poolTokens ?? facts.limitTokens,
  );
  if (workers.length > 0) return { kind: 'workers', workers };
  const message = ['log', 'message', 'msg', 'textPayload'].map((name) => fields.get(name)?.value).find(Boolean);
  return { kind: 'log', message: String(message ?? '') };
}

function fieldsOf(object: JsonNode | undefined): Map<string, JsonNode> {
  const properties = object?.type === 'object' ? (object.children ?? []) : [];
  return new Map(
    properties.flatMap(({ children: [name, value] = [] }) => (name && value ? [[name.value, value]] : [])),
  );
}

export function countLines(text: string, from: number, to: number): number {
  return text.slice(from, to).split('\n').length - 1;
}
