// Whether the files show the whole deployment, and agree about it.
import { count } from '../../../base/format';
import { limitFor } from '../../../protocol/config';
import { ROLES } from '../../../protocol/workers';
import type { Found } from '../assessment';
import { settingsOf } from '../facts';
import {
  capacityOf,
  LIMIT_SLACK_TOKENS,
  type Node,
  peersOf,
  roleOf,
  type Survey,
  servingGroupOf,
  statedLimitOf,
} from '../node';
import { labelOf } from '../wording';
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
  if (role === undefined && !ROLES.every((side) => nodes.some((other) => roleOf(other) === side))) {
    const message = 'Its role is unknown, so it may be one side of a handoff whose other side was not given.';
    yield { id: 'missing', level: 'unknown', message, remedies: [ASK_EACH_WORKER], needs: ['role'] };
  }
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
