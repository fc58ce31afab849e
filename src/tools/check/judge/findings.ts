// How a rule says what it found, and the remedies that several share. Each is for the whole fleet, so that it is said once.
import { count } from '../../../base/format';
import type { Finding, Remedy } from '../assessment';
import { handsOver, type Node, type Survey, servingGroupOf } from '../node';
import { isNewer, SINCE } from '../releases';
import { roomOf } from '../sizes';

export type Found = Omit<Finding, 'node' | 'accepted'>;
export type Rule = (node: Node, survey: Survey) => Iterable<Found>;

/** Bare text says how to find out. False is for a remedy that does not apply. */
export type Advice = Remedy | string | false;
type Details = Partial<Pick<Finding, 'needs' | 'promptTokens' | 'scenarios'>>;

export const remedy = (kind: Remedy['kind'], text: string, flag?: string): Remedy => ({ kind, text, flag });

const atLevel =
  (level: Finding['level']) =>
  (id: Finding['id'], message: string, advice: Advice[] = [], details: Details = {}): Found => {
    const remedies = advice.flatMap((each) => (typeof each === 'string' ? remedy('find out', each) : each || []));
    return { id, level, message, remedies, needs: [], promptTokens: null, scenarios: [], ...details };
  };

export const risk = atLevel('risk');
export const unknown = atLevel('unknown');
export const note = atLevel('note');

export const ASK_EACH_WORKER = remedy(
  'find out',
  'Add each worker’s own /server_info, beside its log. A router never gives decode’s.',
  'curl http://WORKER:PORT/server_info',
);

export function contextFlag(node: Node, tokens: number): string {
  if (node.engine === 'simulated') return `"contextTokens": ${tokens}`;
  return `${node.engine === 'vllm' ? '--max-model-len' : '--context-length'} ${tokens}`;
}

export function lowerContext(node: Node, { nodes, decodePoolTokens }: Survey): Remedy {
  const rooms = servingGroupOf(node, nodes).flatMap((member) => roomOf(member) ?? []);
  const smallest = Math.min(...rooms, (handsOver(node) && decodePoolTokens) || Number.POSITIVE_INFINITY);
  const text = `Lower the context to the smallest pool, ${count(smallest)} tokens, on every node, or raise the pools. Do not rely on a proxy’s limit.`;
  return remedy('context', text, contextFlag(node, smallest));
}

export function upgrade({ nodes }: Survey): Remedy {
  const backends = nodes.filter(handsOver).map(({ facts }) => facts.transferBackend?.value ?? 'other');
  const needed = backends.flatMap((backend) => (backend === 'other' ? [] : SINCE.trueDrainOn[backend]));
  const release = needed.reduce((a, b) => (isNewer(b, a) ? b : a), SINCE.trueDrainOn.mooncake);
  const text = `Upgrade every node to SGLang v${release} or later, both roles together.`;
  return remedy('upgrade', text, `pip install 'sglang>=${release}'`);
}
