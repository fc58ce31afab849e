import { poolTokens } from '../../engine/config';
import { decodeText, parseJson } from '../../scenario/json';
import { deploymentOf } from '../../scenario/lanes';
import { planScenario } from '../../scenario/plan';
import { count, inputError } from '../../scenario/problems';
import type { Scenario } from '../../scenario/types';
import { SIDES } from '../../trace/pages';
import { countLines, endOfObject, readDocument } from './documents';
import { type LogLine, unwrap } from './lines';
import { type Fact, type Node, type Reading, valuesOf } from './node';
import { LAUNCH, StartUps } from './start-ups';

const MAX_NODES = 1_000;
const MAX_COMMAND_LINES = 1_000;
/** Most of a log is other things. Only lines with one of these are looked at closely. */
const OF_INTEREST =
  /sglang|server_args=|max_total_num_tokens|KV cache|Memory pool end|allowed length|install_canary|concurrency for|blocks:|vLLM API|LLM engine|(Prefill|Decode) batch/i;
/** More of a command that has no backslashes, as in YAML. */
const MORE_ARGUMENTS = /^\s*(-\s+(?![\w-]+:\s)|["']?--\w|args:|["'][^"']*["'],?\s*$)/;
/** Anywhere in a file, these forbid taking a command with no mode for one that is not disaggregated. */
const SIGNS_OF_A_HANDOFF = /disagg|(prefill|decode) server|bootstrap/i;
const JSON_START = /^\s*(\[\s*)?\{\s*("|$)/;
const WORKER_FIELD =
  /"(max_total_num_tokens|max_req_input_len|disaggregation_mode|max_model_len|deployment|lanes)"\s*:/;

/** No error from here quotes a log, as any part of one may be a key. */
export function readDeployment(file: string, bytes: Uint8Array): Reading {
  const contents = decodeText(bytes, 'utf-8');
  if (contents.trim() === '') throw inputError('The file is empty.');
  const text = contents.includes('\n') ? contents : contents.replaceAll('\r', '\n');
  const startUps = new StartUps();
  let command: LogLine[] = [];
  const endCommand = (): void => {
    const launch = command.find((part) => LAUNCH.test(part.text));
    if (launch && !launch.text.startsWith('#') && !launch.text.startsWith('File "')) startUps.command(command, launch);
    else for (const part of command) startUps.message(part);
    command = [];
  };

  for (let start = 0, line = 1; start < text.length; line++) {
    const lineEnd = text.indexOf('\n', start);
    let end = lineEnd < 0 ? text.length : lineEnd;
    let raw = text.slice(start, end);
    const objectEnd = JSON_START.test(raw) ? endOfObject(text, start + raw.indexOf('{')) : undefined;
    if (objectEnd === null && WORKER_FIELD.test(text.slice(start, nextObject(text, end)))) {
      throw inputError(`Line ${count(line)}: the JSON that starts here is cut off. Save or paste all of it.`);
    }
    if (objectEnd) {
      const json = text.slice(start + raw.indexOf('{'), objectEnd);
      const document = WORKER_FIELD.test(json) || OF_INTEREST.test(json) ? readDocument(json, line) : null;
      if (document?.kind === 'scenario')
        return { file, nodes: scenarioNodes(file, planScenario(parseJson(text)).scenario), shared: {} };
      if (document?.kind === 'workers') for (const facts of document.workers) startUps.worker(facts, line);
      if (document?.kind === 'models') startUps.shared = { ...startUps.shared, ...document.facts };
      raw = document?.kind === 'log' ? document.message : '';
      // Another object may follow on the same line.
      line += countLines(text, start, objectEnd) - 1;
      end = objectEnd - 1;
    }
    const launching =
      LAUNCH.test(raw) || (command.length < MAX_COMMAND_LINES && command.some((part) => LAUNCH.test(part.text)));
    const continues = raw.trimEnd().endsWith('\\')
      ? command.length < MAX_COMMAND_LINES
      : launching && MORE_ARGUMENTS.test(text.slice(end + 1, end + 300).split('\n')[0] ?? '');
    if (continues || command.length > 0 || OF_INTEREST.test(raw))
      command.push(unwrap(raw, objectEnd ? line + 1 : line));
    if (!continues) endCommand();
    if (startUps.all.length > MAX_NODES)
      throw inputError(`It has over ${count(MAX_NODES)} start-ups. Cut it to the latest.`);
    start = end + 1;
  }
  endCommand();
  for (const { facts } of startUps.all) if (facts.role?.inferred && SIGNS_OF_A_HANDOFF.test(text)) delete facts.role;
  return gather(file, startUps);
}

function nextObject(text: string, from: number): number {
  const index = text.indexOf('\n{', from);
  return index < 0 ? text.length : index;
}

function gather(file: string, { all, shared: { contextTokens, ...installed } }: StartUps): Reading {
  const found = all
    .toSorted((a, b) => a.line - b.line)
    .map(({ engine, facts, line }) => ({
      file,
      part: [facts.role?.value, `line ${line}`].filter(Boolean).join(', '),
      engine,
      facts: { ...(engine === 'sglang' && installed), ...facts },
    }));
  // A node that restarted with the same settings is one node.
  const distinct = [...new Map(found.map((node) => [JSON.stringify([node.engine, valuesOf(node)]), node])).values()];
  const nodes: Node[] = distinct.length === 1 ? distinct.map((node) => ({ ...node, part: null })) : distinct;
  if (contextTokens)
    return { file, nodes, shared: { contextTokens: { ...contextTokens, source: 'max_model_len in /v1/models' } } };
  return { file, nodes: nodes.length > 0 ? nodes : [{ file, part: null, engine: null, facts: {} }], shared: {} };
}

/** Each lane is a deployment of two nodes. */
export function scenarioNodes(file: string, scenario: Scenario): Node[] {
  const stated = <Value>(value: Value): Fact<Value> => ({ value, line: null, source: 'the scenario' });
  return scenario.lanes.flatMap((lane) => {
    const deployment = deploymentOf(scenario, lane);
    return SIDES.map((side) => ({
      file,
      part: `lane ${lane.name}`,
      engine: 'simulated' as const,
      facts: {
        role: stated(side),
        poolTokens: stated(poolTokens(deployment, side)),
        contextTokens: stated(deployment.contextTokens),
        pageTokens: stated(deployment.pageTokens),
        autoTruncate: stated(lane.defences.autoTruncate),
        ...(lane.rejection !== 'placeholder' && { patch: stated(lane.rejection) }),
      },
    }));
  });
}
