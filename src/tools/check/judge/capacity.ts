// Whether a node's pool holds its context, and what becomes of the lengths near its limit.
import { count } from '../../../base/format';
import { LIMIT_MARGIN_TOKENS } from '../../../protocol/config';
import { settingsOf } from '../facts';
import { contextFor, type Node, roleOf, type Survey, servingGroupOf } from '../node';
import { hangsFromOf, limitOf, pastLimit, roomOf, statedLimitOf } from '../sizes';
import { ASK_EACH_WORKER, contextFlag, type Found, lowerContext, note, remedy, risk, unknown } from './findings';

export function* capacity(node: Node, survey: Survey): Iterable<Found> {
  const { contextTokens = 0, concurrency = 1, windowPoolTokens = Number.POSITIVE_INFINITY } = settingsOf(node);
  const [room, context] = [roomOf(node), contextFor(node, survey)];
  if (room !== undefined && context !== undefined && room < context) {
    const whose = contextTokens ? 'its context' : 'the deployment’s context';
    const atMost = node.facts.poolTokens?.inferred || !node.facts.poolTokens ? 'at most ' : '';
    const message =
      concurrency < 1
        ? `vLLM says that only ${concurrency} of a request fits at its context of ${count(context)} tokens.`
        : `Its pool of ${atMost}${count(room)} tokens is smaller than ${whose} of ${count(context)}, so it cannot take a prompt of ${count(Math.max(1, room - LIMIT_MARGIN_TOKENS + pastLimit(node)))} tokens or more.`;
    yield risk('capacity', message, [lowerContext(node, survey)]);
  } else if (windowPoolTokens < contextTokens) {
    const message = `Its sliding-window pool of ${count(windowPoolTokens)} tokens is smaller than its context of ${count(contextTokens)}, and may be the real limit (SGLang #22597, #26607).`;
    if (statedLimitOf(node) === undefined) yield unknown('capacity', message, [ASK_EACH_WORKER]);
    else yield note('capacity', `${message} The limit that it states covers the context.`);
  }
}

export function* hangs(node: Node, { nodes }: Survey): Iterable<Found> {
  const [from, limit] = [hangsFromOf(node), limitOf(node)];
  if (from === undefined || limit === undefined || from >= limit) return;
  const shortest = Math.min(...servingGroupOf(node, nodes).flatMap((member) => hangsFromOf(member) ?? []));
  const context = shortest + LIMIT_MARGIN_TOKENS;
  const text = `A context of ${count(context)} tokens or less also ends the hangs.`;
  const message = `Prompts of ${count(from)} to ${count(limit - 1)} tokens hang: ${roleOf(node)} accepts them and never has room to begin. Each blocks its queue until the client leaves, or for 300 s (observed on v0.5.18).`;
  const advice = [from > 1 && remedy('hangs', text, contextFlag(node, context))];
  yield note('hang', message, advice, { promptTokens: { from, to: limit - 1 } });
}
