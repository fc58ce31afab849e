import { inputError } from '../../base/errors';
import { count } from '../../base/format';
import { countLines } from '../../base/json-objects';
import { decodeText } from '../../base/text';
import { poolTokens } from '../../protocol/config';
import { ROLES } from '../../protocol/workers';
import { parseJson } from '../../scenario/json';
import { deploymentOf } from '../../scenario/lanes';
import { checkScenario } from '../../scenario/plan';
import type { Scenario } from '../../scenario/types';
import { type Fact, type Node, type Reading, settingsOf } from './node';
import { piecesOf } from './pieces';
import { StartUps } from './start-ups';

const MAX_NODES = 1_000;
/** Anywhere in a file, these forbid taking a command with no mode for one that is not disaggregated. */
const SIGNS_OF_A_HANDOFF = /disagg|(prefill|decode) server|bootstrap/i;

/** However it is written and wherever it stands, as missing it would be a false pass. */
const DEFERRED_RELEASE_OFF =
  /SGLANG_DISAGGREGATION_DEFERRED_DECODE_KV_RELEASE(?<!#.{0,200})["']?\s*(?:[=:]|value:)\s*["']?(?:0|[Ff]alse)\b/;

/** No error from here quotes a log, as any part of one may be a key. */
export function readDeployment(file: string, bytes: Uint8Array): Reading {
  const contents = decodeText(bytes);
  if (contents.trim() === '') throw inputError('The file is empty.');
  const text = contents.includes('\n') ? contents : contents.replaceAll('\r', '\n');
  const startUps = new StartUps();
  const off = DEFERRED_RELEASE_OFF.exec(text);
  if (off)
    startUps.shared.deferredRelease = {
      value: false,
      line: 1 + countLines(text, 0, off.index),
      source: 'its environment variable',
    };
  for (const piece of piecesOf(text)) {
    if (piece.kind === 'scenario')
      return { file, nodes: scenarioNodes(file, checkScenario(parseJson(text))), shared: {} };
    if (piece.kind === 'workers') for (const facts of piece.workers) startUps.worker(facts, piece.line);
    if (piece.kind === 'models') Object.assign(startUps.shared, piece.facts);
    if (piece.kind === 'command') startUps.command(piece.lines, piece.launch);
    if (piece.kind === 'message') startUps.message(piece.logged);
    if (startUps.all.length > MAX_NODES)
      throw inputError(`It has over ${count(MAX_NODES)} start-ups. Cut it to the latest.`);
  }
  const guessed = startUps.all.filter(({ facts }) => facts.role?.inferred);
  if (guessed.length > 0 && SIGNS_OF_A_HANDOFF.test(text)) for (const { facts } of guessed) delete facts.role;
  return gather(file, startUps);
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
  const distinct = [...new Map(found.map((node) => [JSON.stringify([node.engine, settingsOf(node)]), node])).values()];
  const nodes: Node[] = distinct.length === 1 ? distinct.map((node) => ({ ...node, part: null })) : distinct;
  if (contextTokens)
    return { file, nodes, shared: { contextTokens: { ...contextTokens, source: 'max_model_len in /v1/models' } } };
  if (nodes.length > 0) return { file, nodes, shared: {} };
  if (installed.deferredRelease) return { file, nodes, shared: { deferredRelease: installed.deferredRelease } };
  return { file, nodes: [{ file, part: null, engine: null, facts: {} }], shared: {} };
}

/** Each lane is a deployment of two nodes. */
export function scenarioNodes(file: string, scenario: Scenario): Node[] {
  const stated = <Value>(value: Value): Fact<Value> => ({ value, line: null, source: 'the scenario' });
  return scenario.lanes.flatMap((lane) => {
    const deployment = deploymentOf(scenario, lane);
    return ROLES.map((role) => ({
      file,
      part: `lane ${lane.name}`,
      engine: 'simulated' as const,
      facts: {
        role: stated(role),
        poolTokens: stated(poolTokens(deployment, role)),
        contextTokens: stated(deployment.contextTokens),
        pageTokens: stated(deployment.pageTokens),
        autoTruncate: stated(lane.defences.autoTruncate),
        ...(lane.rejection !== 'placeholder' && { patch: stated(lane.rejection) }),
      },
    }));
  });
}
