// JSON in a file or a paste: /server_info, /v1/models, a scenario, or a log line wrapped by a collector.
import { type Node as JsonNode, parseTree } from 'jsonc-parser';
import { countLines } from '../../base/json-objects';
import { ROLES, type Role } from '../../protocol/workers';
import { readArgument } from './arguments';
import type { Facts } from './node';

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

  if (fields.has('lanes') || fieldsOf(fields.get('deployment')).has('prefillPoolTokens')) return { kind: 'scenario' };
  const { contextTokens } = listed('data').find((model) => model.contextTokens) ?? {};
  if (contextTokens) return { kind: 'models', facts: { contextTokens } };
  // Some routers list their workers. The top level is then the first prefill worker again.
  const workers = [
    ...(listed('prefill').length > 0 ? [] : [factsOf(fields)]),
    ...ROLES.flatMap((role) => listed(role).map((facts) => withRole(facts, role))),
  ].filter((facts) => facts.role ?? facts.poolTokens ?? facts.limitTokens);
  if (workers.length > 0) return { kind: 'workers', workers };
  const message = ['log', 'message', 'msg', 'textPayload'].map((name) => fields.get(name)?.value).find(Boolean);
  return { kind: 'log', message: String(message ?? '') };
}

/** A worker in a router's list of decode workers is one, whether or not it says so. */
function withRole(facts: Facts, role: Role): Facts {
  const { line } = facts.poolTokens ?? facts.limitTokens ?? {};
  return line === undefined ? facts : { role: { value: role, line, source: `the list of ${role} workers` }, ...facts };
}

function fieldsOf(object: JsonNode | undefined): Map<string, JsonNode> {
  const properties = object?.type === 'object' ? (object.children ?? []) : [];
  return new Map(
    properties.flatMap(({ children: [name, value] = [] }) => (name && value ? [[name.value, value]] : [])),
  );
}
