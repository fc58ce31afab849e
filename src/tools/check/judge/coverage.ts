// Whether the files show the whole deployment and agree about it, and whether the rules cover it.
import { count, listNames } from '../../../base/format';
import { limitFor } from '../../../protocol/config';
import type { Found } from '../assessment';
import { settingsOf, UNASSESSED } from '../facts';
import {
  capacityOf,
  LIMIT_SLACK_TOKENS,
  type Node,
  peersOf,
  type Survey,
  servingGroupOf,
  statedLimitOf,
} from '../node';
import { isNewer, NEWEST } from '../releases';
import { describeEngine, labelOf } from '../wording';
import { ASK_EACH_WORKER, lowerContext } from './remedies';

export function* unread({ files: [file], observations }: Node, { routers }: Survey): Iterable<Found> {
  if (observations.length === 0 && routers.includes(file)) {
    const message = 'This is the router, not a worker, and it does not show its workers’ sizes. Ask each worker.';
    yield { id: 'router', level: 'unknown', message, remedies: [ASK_EACH_WORKER] };
    return;
  }
  const isContainer = observations.some(({ source }) => source === 'command');
  const what = isContainer
    ? 'This may start or change an engine, but shows no command that does. If it is a chart or an overlay, render it first.'
    : 'Nothing in it reads as an SGLang or vLLM node.';
  const text = 'Give each worker’s log from the start of the process, its /server_info, or its manifest.';
  yield { id: 'unread', level: 'unknown', message: what, remedies: [{ kind: 'find out', text }] };
}

export function* conflicts(node: Node, { nodes, listedContext }: Survey): Iterable<Found> {
  const conflict = (message: string, text: string): Found => ({
    id: 'conflict',
    level: 'unknown',
    message,
    remedies: [{ kind: 'find out', text }],
  });
  for (const name of node.disputed ?? []) {
    const { line } = node.facts[name] ?? {};
    yield conflict(
      `You gave one value for "${labelOf(name)}", and the file another${line ? ` on line ${line}` : ''}. The file’s was used.`,
      'Leave your value out, or give the file of the start-up that you mean.',
    );
  }
  const { contextTokens, limitTokens, windowPoolTokens } = settingsOf(node);
  if (contextTokens === undefined) return;
  const group = servingGroupOf(node, nodes);
  const longest = Math.max(...group.map(({ facts }) => facts.contextTokens?.value ?? 0));
  const listed = group.length === nodes.length ? (listedContext?.value ?? 0) : 0;
  if (contextTokens < Math.max(longest, listed)) {
    yield conflict(
      `Its context is ${count(contextTokens)} tokens, but ${longest >= listed ? 'another node’s' : 'that of /v1/models'} is ${count(Math.max(longest, listed))}. Nodes that disagree accept different prompts.`,
      'Give every node the same context. If they have it, a file is cut off or from another start-up.',
    );
  }
  const allowed = limitFor(contextTokens, capacityOf(node) ?? 0);
  const isExplained = windowPoolTokens !== undefined || statedLimitOf(node) !== undefined;
  if (limitTokens === undefined || isExplained || limitTokens >= allowed - LIMIT_SLACK_TOKENS) return;
  yield conflict(
    `By line ${node.facts.limitTokens?.line} it rejects prompts of ${count(limitTokens)} tokens, though its sizes allow ${count(allowed)}.`,
    'Give one whole start-up. The file may join two, or miss a rank with a smaller pool.',
  );
}

export function* otherSide(node: Node, survey: Survey): Iterable<Found> {
  const { role, contextTokens = 0 } = settingsOf(node);
  const { nodes, decodePoolTokens } = survey;
  if (role === undefined || peersOf(node, nodes).length > 0) return;
  if (role === 'decode' || decodePoolTokens === undefined) {
    const message =
      role === 'decode'
        ? 'The bug is in prefill, and no prefill node was given.'
        : 'No decode node was given, so only prefill was checked.';
    yield { id: 'missing', level: 'unknown', message, remedies: [ASK_EACH_WORKER] };
  } else if (decodePoolTokens < contextTokens) {
    const message = `Decode’s pool of ${count(decodePoolTokens)} tokens is smaller than the context of ${count(contextTokens)}.`;
    yield { id: 'capacity', level: 'risk', message, remedies: [lowerContext(node, survey)] };
  }
}

export function* beyondTheRules(node: Node): Iterable<Found> {
  const { engine, facts } = node;
  const doubt = (id: Found['id'], message: string, text: string, flag?: string): Found => ({
    id,
    level: 'unknown',
    message,
    remedies: [{ kind: 'find out', text, flag }],
  });
  if (engine === 'simulated' && !facts.allFlags?.value) {
    const message = 'It has faults, a schedule, a cache or pulls. This check judges only a scenario’s sizes.';
    yield doubt('scenario', message, 'Search every order of its events.', 'kvlab explore SCENARIO');
  }
  if (engine && engine !== 'simulated' && facts.version && isNewer(facts.version.value, NEWEST[engine])) {
    const message = `${describeEngine(node)} v${facts.version.value} is newer than v${NEWEST[engine]}, the newest release that this check knows.`;
    yield doubt(
      'version',
      message,
      'Update KV Leak Lab, or read the engine’s release notes for changes to KV transfer.',
    );
  }
  const features = Object.entries(UNASSESSED).flatMap(([name, words]) => (name in facts ? words : []));
  if (features.length === 0) return;
  const message = `It uses ${listNames(features, 12)}, which can move or share KV pages in ways that no rule here covers.`;
  yield doubt('not-assessed', message, 'Turn off each feature that is not assessed, or review it by other means.');
}
