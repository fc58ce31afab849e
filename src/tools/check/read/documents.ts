// JSON in a file or a paste: /server_info, /v1/models, a router's answer, a scenario, or lines wrapped by a collector.
import { type Node as JsonNode, parseTree } from 'jsonc-parser';
import { countLines } from '../../../base/json-objects';
import { ROLES, type Role } from '../../../protocol/workers';
import { type Facts, joinFacts, type Observation } from '../facts';
import { END_OF_FLAGS, readArgument, readArguments } from './arguments';

export type Document =
  | { kind: 'workers'; workers: Observation[] }
  | { kind: 'models'; facts: Facts }
  | { kind: 'router' }
  | { kind: 'scenario' }
  | { kind: 'log'; lines: { text: string; line: number }[] };

type Fields = Map<string, JsonNode>;

/** A document that has one of these must be whole. */
export const KNOWN_FIELD =
  /"(max_total_num_tokens|max_req_input_len|disaggregation_mode|max_model_len|prefillPoolTokens|router_manager|workers_count|worker_type|owned_by)"\s*:/;
const MESSAGE_FIELD = /^@?(log|message|msg|textPayload|line|body|content|_raw)$/i;
/** Whatever its field is called. */
const ENGINE_LINE = /^\[\d{4}-\d\d-\d\d \d\d:\d\d:\d\d[^\]]*\] /;
const STREAM_FIELD =
  /^(pod|pod_name|k8s\.pod\.name|container|container_name|container_id|host|hostname|_HOSTNAME|logStreamName|_SYSTEMD_UNIT)$/;
const WRAPPER_FIELD = /^(kubernetes|resource|labels|jsonPayload|fields|attributes|_source|result)$/;

/** The parser is a forgiving one, as Python writes Infinity and NaN into its JSON. */
export function readDocument(text: string, firstLine: number): Document {
  const top = fieldsOf(parseTree(text));
  // A result of `bench_serving` holds the server's own answer.
  const fields = top.get('server_info')?.type === 'object' ? fieldsOf(top.get('server_info')) : top;
  let [reached, lineReached] = [0, firstLine];
  const lineAt = (offset: number): number => {
    lineReached += offset >= reached ? countLines(text, reached, offset) : -countLines(text, offset, reached);
    reached = offset;
    return lineReached;
  };
  const read = (object: Fields) =>
    readArguments(
      [...object].flatMap(([name, { value, offset }]) =>
        value === null || value === undefined ? [] : [{ name, text: String(value), line: lineAt(offset) }],
      ),
    );
  const workerOf = (object: Fields, role?: Role): Observation => {
    const { facts, identifiers } = read(object);
    const line = facts.role?.line ?? facts.poolTokens?.line ?? firstLine;
    if (facts.role) Object.assign(facts, readArgument(END_OF_FLAGS, 'true', line));
    // A worker in a router's list of decode workers is one, whether or not it says so.
    if (role && (facts.poolTokens ?? facts.limitTokens))
      facts.role ??= { value: role, line, source: `the list of ${role} workers` };
    const ranks = listIn(object, 'internal_states').map((state) => read(fieldsOf(state.get('memory_usage'))).facts);
    const joined = ranks.reduce((all, rank) => joinFacts(rank, all), facts);
    // The top level is the first rank's, and so is its limit.
    if (facts.poolTokens && joined.poolTokens?.value !== facts.poolTokens.value) delete joined.limitTokens;
    return { engine: 'sglang', source: 'info', line, facts: joined, identifiers };
  };

  if (fields.get('lanes')?.type === 'array' && fields.has('deployment')) return { kind: 'scenario' };
  if (fieldsOf(fields.get('deployment')).has('prefillPoolTokens')) return { kind: 'scenario' };
  const models = listIn(fields, 'data').filter((model) => model.has('owned_by') || model.has('max_model_len'));
  if (models.length > 0) {
    const { contextTokens } = models.map((model) => read(model).facts).reduce(joinFacts);
    const source = 'max_model_len in /v1/models';
    return { kind: 'models', facts: contextTokens ? { contextTokens: { ...contextTokens, source } } : {} };
  }
  // Some routers list their workers. The top level is then the first prefill worker again.
  const workers = [
    ...(listIn(fields, 'prefill').length > 0 ? [] : [workerOf(fields)]),
    ...ROLES.flatMap((role) => listIn(fields, role).map((worker) => workerOf(worker, role))),
  ].filter(({ facts }) => facts.role ?? facts.poolTokens ?? facts.limitTokens);
  if (workers.length > 0) return { kind: 'workers', workers };
  const listsWorkers = listIn(fields, 'workers').some((each) => each.has('worker_type'));
  if (listsWorkers || fields.has('router_manager') || fields.has('workers_count')) return { kind: 'router' };
  const records = [fields, ...['events', 'entries', 'records'].flatMap((name) => listIn(fields, name))];
  return { kind: 'log', lines: records.flatMap((record) => loggedIn(record, lineAt)) };
}

/** The line as it would stand in a plain log, behind the name of where it came from. */
function loggedIn(record: Fields, lineAt: (offset: number) => number): { text: string; line: number }[] {
  const flatten = (object: Fields): [string, JsonNode][] =>
    [...object].flatMap(([name, node]) => (WRAPPER_FIELD.test(name) ? flatten(fieldsOf(node)) : [[name, node]]));
  const texts = flatten(record).filter(([, node]) => node.type === 'string');
  const [, message] =
    texts.find(([name]) => MESSAGE_FIELD.test(name)) ?? texts.find(([, { value }]) => ENGINE_LINE.test(value)) ?? [];
  if (!message) return [];
  const names = texts
    .filter(([name]) => STREAM_FIELD.test(name))
    .map(([, { value }]) => value.replace(/[^\w.-]/g, '_'));
  const prefix = names.length > 0 ? `${names.join('/')} | ` : '';
  const line = lineAt(message.offset);
  return String(message.value)
    .trimEnd()
    .split('\n')
    .map((text) => ({ text: prefix + text, line }));
}

function listIn(object: Fields, name: string): Fields[] {
  const list = object.get(name);
  return list?.type === 'array' ? (list.children ?? []).map(fieldsOf) : [];
}

function fieldsOf(object: JsonNode | undefined): Fields {
  const properties = object?.type === 'object' ? (object.children ?? []) : [];
  return new Map(
    properties.flatMap(({ children: [name, value] = [] }) => (name && value ? [[name.value, value]] : [])),
  );
}
