// Remedies that several rules share. Each is worked out for the whole fleet, so that it is said once.
import { count } from '../../../base/format';
import type { Remedy } from '../assessment';
import { settingsOf } from '../facts';
import { handsOver, type Node, roomOf, type Survey, servingGroupOf } from '../node';
import { firstWith } from '../releases';

export function contextFlag(node: Node, tokens: number): string {
  if (node.engine === 'simulated') return `"contextTokens": ${tokens}`;
  return `${node.engine === 'vllm' ? '--max-model-len' : '--context-length'} ${tokens}`;
}

export function lowerContext(node: Node, { nodes, decodePoolTokens }: Survey): Remedy {
  const rooms = servingGroupOf(node, nodes).flatMap((member) => roomOf(member) ?? []);
  const smallest = Math.min(...rooms, (handsOver(node) && decodePoolTokens) || Number.POSITIVE_INFINITY);
  return {
    kind: 'context',
    text: `Lower the context to the smallest pool, ${count(smallest)} tokens, on every node, or raise the pools. Do not rely on a proxy’s limit.`,
    flag: contextFlag(node, smallest),
  };
}

export function upgrade({ nodes }: Survey): Remedy {
  const backends = nodes.filter(handsOver).map((node) => settingsOf(node).transferBackend ?? 'mooncake');
  const release = firstWith(
    ({ drainsTruly }) =>
      backends.every((each) => each === 'other' || drainsTruly.includes(each)) && drainsTruly.length > 0,
  );
  return {
    kind: 'upgrade',
    text: `Upgrade every node to SGLang v${release} or later, both roles together.`,
    flag: `pip install 'sglang>=${release}'`,
  };
}

export const ASK_EACH_WORKER: Remedy = {
  kind: 'find out',
  text: 'Add each worker’s own /server_info, beside its log. A router never gives decode’s.',
  flag: 'curl http://WORKER:PORT/server_info',
};
