// Whether a node's pool holds its context, and what becomes of the lengths near its limit.

import { count } from '../../../base/format';
import { lengthBands, lengthsThat } from '../../../engine/lengths';
import { LIMIT_MARGIN_TOKENS } from '../../../protocol/config';
import type { Found, Remedy } from '../assessment';
import { settingsOf } from '../facts';
import {
  handsOver,
  limitOf,
  type Node,
  pastLimit,
  roleOf,
  roomOf,
  type Survey,
  servingGroupOf,
  statedLimitOf,
} from '../node';
import { ASK_EACH_WORKER, contextFlag, lowerContext } from './remedies';

/** Its own, or else the least that it should be. That can show a pool to be too small, and never large enough. */
export function contextFor(node: Node, { nodes }: Survey): number | undefined {
  const { contextTokens, minContextTokens } = settingsOf(node);
  const others = handsOver(node) ? servingGroupOf(node, nodes).filter(handsOver) : [];
  return (
    contextTokens ??
    (Math.max(minContextTokens ?? 0, ...others.map(({ facts }) => facts.contextTokens?.value ?? 0)) || undefined)
  );
}

export function* capacity(node: Node, survey: Survey): Iterable<Found> {
  const { contextTokens, concurrency } = settingsOf(node);
  const [room, context] = [roomOf(node), contextFor(node, survey)];
  if (room !== undefined && context !== undefined && room < context) {
    const whose = contextTokens ? 'its context' : 'the deployment’s context';
    const atMost = node.facts.poolTokens?.inferred || !node.facts.poolTokens ? 'at most ' : '';
    const message =
      concurrency !== undefined && concurrency < 1
        ? `vLLM says that only ${concurrency} of a request fits at its context of ${count(context)} tokens.`
        : `Its pool of ${atMost}${count(room)} tokens is smaller than ${whose} of ${count(context)}, so it cannot take a prompt of ${count(Math.max(1, room - LIMIT_MARGIN_TOKENS + pastLimit(node)))} tokens or more.`;
    yield { id: 'capacity', level: 'risk', message, remedies: [lowerContext(node, survey)] };
    return;
  }
  yield* slidingWindow(node);
}

function* slidingWindow(node: Node): Iterable<Found> {
  const { windowPoolTokens, contextTokens } = settingsOf(node);
  if (windowPoolTokens === undefined || contextTokens === undefined || windowPoolTokens >= contextTokens) return;
  const isCovered = statedLimitOf(node) !== undefined;
  yield {
    id: 'capacity',
    level: isCovered ? 'note' : 'unknown',
    message: `Its sliding-window pool of ${count(windowPoolTokens)} tokens is smaller than its context of ${count(contextTokens)}, and may be the real limit (SGLang #22597, #26607).${isCovered ? ' The limit that it states covers the context.' : ''}`,
    remedies: isCovered ? [] : [ASK_EACH_WORKER],
  };
}

/** The shortest prompt that it accepts and can never begin. */
export function hangsFromOf(node: Node): number | undefined {
  const { role, contextTokens, pageTokens = 1, reservedTokens } = settingsOf(node);
  const room = roomOf(node);
  if (room === undefined || contextTokens === undefined || (role !== 'prefill' && role !== 'decode')) return undefined;
  const settings = { rules: 'sglang', contextTokens, pageTokens, reservedDecodeTokens: reservedTokens } as const;
  const bands = lengthBands({ ...settings, prefill: {}, decode: {}, [role]: { poolTokens: room } });
  return lengthsThat(bands, 'hangs')?.from;
}

export function* hangs(node: Node, { nodes }: Survey): Iterable<Found> {
  const [from, limit] = [hangsFromOf(node), limitOf(node)];
  if (from === undefined || limit === undefined || from >= limit) return;
  const context =
    Math.min(...servingGroupOf(node, nodes).flatMap((member) => hangsFromOf(member) ?? [])) + LIMIT_MARGIN_TOKENS;
  const remedy: Remedy = {
    kind: 'hangs',
    text: `A context of ${count(context)} tokens or less also ends the hangs.`,
    flag: contextFlag(node, context),
  };
  yield {
    id: 'hang',
    level: 'note',
    message: `Prompts of ${count(from)} to ${count(limit - 1)} tokens hang: ${roleOf(node)} accepts them and never has room to begin. Each blocks its queue until the client leaves, or for 300 s (observed on v0.5.18).`,
    remedies: from > 1 ? [remedy] : [],
    promptTokens: { from, to: limit - 1 },
  };
}
