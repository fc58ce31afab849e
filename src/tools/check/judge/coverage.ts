// Whether the files show the whole deployment and agree about it, and whether the rules cover it.
import { count, listNames } from '../../../base/format';
import { limitFor } from '../../../protocol/config';
import { settingsOf, unassessedIn } from '../facts';
import { type Node, peersOf, type Survey, servingGroupOf } from '../node';
import { isNewer, NEWEST } from '../releases';
import { capacityOf, LIMIT_SLACK_TOKENS, statedLimitOf } from '../sizes';
import { describeEngine, labelOf } from '../wording';
import { ASK_EACH_WORKER, type Found, lowerContext, remedy, risk, unknown } from './findings';

export function* unread({ files: [file], observations }: Node, { routers }: Survey): Iterable<Found> {
  if (observations.length === 0 && routers.includes(file)) {
    const message = 'This is the router, not a worker, and it does not show its workers’ sizes. Ask each worker.';
    yield unknown('router', message, [ASK_EACH_WORKER]);
  } else {
    const message = observations.some(({ source }) => source === 'command')
      ? 'This may start or change an engine, but shows no command that does. If it is a chart or an overlay, render it first.'
      : 'Nothing in it reads as an SGLang or vLLM node.';
    const advice = 'Give each worker’s log from the start of the process, its /server_info, or its manifest.';
    yield unknown('unread', message, [advice]);
  }
}

export function* conflicts(node: Node, { nodes, listedContext }: Survey): Iterable<Found> {
  for (const name of node.disputed ?? []) {
    const { line } = node.facts[name] ?? {};
    const message = `You gave one value for "${labelOf(name)}", and the file another${line ? ` on line ${line}` : ''}. The file’s was used.`;
    yield unknown('conflict', message, ['Leave your value out, or give the file of the start-up that you mean.']);
  }
  const { contextTokens, limitTokens, windowPoolTokens } = settingsOf(node);
  if (contextTokens === undefined) return;
  const group = servingGroupOf(node, nodes);
  const longest = Math.max(...group.map(({ facts }) => facts.contextTokens?.value ?? 0));
  const listed = group.length === nodes.length ? (listedContext?.value ?? 0) : 0;
  if (contextTokens < Math.max(longest, listed)) {
    const message = `Its context is ${count(contextTokens)} tokens, but ${longest >= listed ? 'another node’s' : 'that of /v1/models'} is ${count(Math.max(longest, listed))}. Nodes that disagree accept different prompts.`;
    const advice = 'Give every node the same context. If they have it, a file is cut off or from another start-up.';
    yield unknown('conflict', message, [advice]);
  }
  const allowed = limitFor(contextTokens, capacityOf(node) ?? 0);
  const isExplained = windowPoolTokens !== undefined || statedLimitOf(node) !== undefined;
  if (limitTokens === undefined || isExplained || limitTokens >= allowed - LIMIT_SLACK_TOKENS) return;
  const message = `By line ${node.facts.limitTokens?.line} it rejects prompts of ${count(limitTokens)} tokens, though its sizes allow ${count(allowed)}.`;
  const advice = 'Give one whole start-up. The file may join two, or miss a rank with a smaller pool.';
  yield unknown('conflict', message, [advice]);
}

export function* otherSide(node: Node, survey: Survey): Iterable<Found> {
  const { role, contextTokens = 0 } = settingsOf(node);
  const { nodes, decodePoolTokens } = survey;
  if (role === undefined || peersOf(node, nodes).length > 0) return;
  if (role === 'decode') {
    yield unknown('missing', 'The bug is in prefill, and no prefill node was given.', [ASK_EACH_WORKER]);
  } else if (decodePoolTokens === undefined) {
    yield unknown('missing', 'No decode node was given, so only prefill was checked.', [ASK_EACH_WORKER]);
  } else if (decodePoolTokens < contextTokens) {
    const message = `Decode’s pool of ${count(decodePoolTokens)} tokens is smaller than the context of ${count(contextTokens)}.`;
    yield risk('capacity', message, [lowerContext(node, survey)]);
  }
}

export function* beyondTheRules(node: Node): Iterable<Found> {
  const { engine, facts } = node;
  if (engine === 'simulated' && !facts.allFlags?.value) {
    const message =
      'It has faults, bugs, a schedule, a policy, a cache or pulls. This check judges only a scenario’s sizes.';
    const advice = remedy('find out', 'Search every order of its events.', 'kvlab explore SCENARIO');
    yield unknown('scenario', message, [advice]);
  }
  if (engine && engine !== 'simulated' && facts.version && isNewer(facts.version.value, NEWEST[engine])) {
    const message = `${describeEngine(node)} v${facts.version.value} is newer than v${NEWEST[engine]}, the newest release that this check knows.`;
    const advice = 'Update KV Leak Lab, or read the engine’s release notes for changes to KV transfer.';
    yield unknown('version', message, [advice]);
  }
  const features = unassessedIn([node]);
  if (features.length === 0) return;
  const message = `It uses ${listNames(features, 12)}, which can move or share KV pages in ways that no rule here covers.`;
  yield unknown('not-assessed', message, ['Turn off each feature that is not assessed, or review it by other means.']);
}
