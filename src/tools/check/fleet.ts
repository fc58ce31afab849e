// The nodes as workers of known sizes. What is unknown is taken at its worst, and said to be assumed.
import { inputError } from '../../base/errors';
import { count } from '../../base/format';
import type { Rejection } from '../../protocol/config';
import { LIMITS } from '../../scenario/limits';
import { contextFor } from './judge/capacity';
import {
  capacityOf,
  fileLabel,
  handsOver,
  type Node,
  rejectionOf,
  roleOf,
  roomOf,
  type Survey,
  servingGroupOf,
  withDerivedSizes,
} from './node';
import { stemOf } from './survey';

export interface Worker {
  node?: Node;
  name?: string;
  poolTokens: number;
  rejection: Rejection;
}

export function fleetOf(survey: Survey, withNames = false) {
  const { decodePoolTokens } = survey;
  // A log that has lost its start-up still shows its pool, by what it rejects.
  const nodes = survey.nodes.map((node) => {
    const value = node.facts.limitTokens && !roomOf(node) && contextFor(node, survey);
    return value
      ? { ...node, facts: withDerivedSizes(node.facts, { contextTokens: { value, line: null, source: '' } }) }
      : node;
  });
  const engineOf = (node: Node): Rejection => rejectionOf(node) ?? 'placeholder';
  const takesPart = (node: Node): boolean => handsOver(node) || node.engine === 'simulated';
  const canLeak = (node: Node): number =>
    Number(engineOf(node) === 'placeholder' && (roomOf(node) ?? 0) < (contextFor(node, survey) ?? 0));
  const [worst] = nodes
    .filter((node) => takesPart(node) && roleOf(node) !== 'decode' && roomOf(node) && contextFor(node, survey))
    .sort((a, b) => canLeak(b) - canLeak(a) || (roomOf(a) ?? 0) - (roomOf(b) ?? 0));
  const contextTokens = worst && contextFor(worst, survey);
  if (!worst || !contextTokens)
    throw inputError(
      'A simulation needs an SGLang prefill node whose pool and context are known. Add its log, or say what they are.',
    );

  const all = servingGroupOf(worst, nodes).filter(takesPart);
  const [prefillNodes, decodeNodes] = [
    all.filter((node) => roleOf(node) !== 'decode'),
    all.filter((node) => roleOf(node) === 'decode'),
  ];
  const roomsOf = (some: Node[]): number[] => some.flatMap((node) => roomOf(node) ?? []);
  const standIn = Math.max(0, ...roomsOf(decodeNodes)) || decodePoolTokens;
  const decodeTokens = standIn ?? Math.max(contextTokens, roomOf(worst) ?? 0);
  const workersOf = (some: Node[], unknownPool: number): Worker[] => {
    const workers = some.flatMap((node) =>
      Array.from({ length: Math.min(node.replicas, LIMITS.workers + 1) }, () => ({
        node,
        poolTokens: roomOf(node) ?? unknownPool,
        rejection: engineOf(node),
      })),
    );
    // Where there are too many, those that tell the most stay.
    const kept = new Set(
      workers
        .toSorted((a, b) => Number(b.node === worst) - Number(a.node === worst) || a.poolTokens - b.poolTokens)
        .slice(0, LIMITS.workers),
    );
    const hasOwnName = ({ node }: (typeof workers)[number]): boolean =>
      workers.filter((other) => nameFor(other.node) === nameFor(node)).length === 1;
    return workers
      .filter((worker) => kept.has(worker))
      .map((worker) => (withNames && hasOwnName(worker) ? { ...worker, name: nameFor(worker.node) } : worker));
  };
  const prefills = workersOf(prefillNodes, Math.min(...roomsOf(prefillNodes)));
  const decodes: Worker[] =
    decodeNodes.length > 0
      ? workersOf(decodeNodes, decodeTokens)
      : [{ poolTokens: decodeTokens, rejection: engineOf(worst) }];
  const isCut = [prefillNodes, decodeNodes].some(
    (some) => some.reduce((total, { replicas }) => total + replicas, 0) > LIMITS.workers,
  );
  const assumed = [
    prefillNodes.some((node) => !roleOf(node)) && 'that a node of unknown role does prefill',
    prefillNodes.some((node) => node.engine === 'sglang' && !rejectionOf(node)) && 'an engine with the bug',
    prefillNodes.some((node) => !roomOf(node)) && 'that a prefill pool of unknown size is as small as the smallest',
    standIn === undefined && 'a decode pool that holds the context',
    standIn !== undefined &&
      decodeNodes.some((node) => !roomOf(node)) &&
      'that a decode pool of unknown size is as large as the largest',
    isCut && `that the ${count(LIMITS.workers)} smallest workers of a role stand for all`,
  ].filter((assumption) => assumption !== false);
  const guessesPool = prefillNodes.some(
    (node) =>
      engineOf(node) === 'placeholder' &&
      !node.facts.limitTokens &&
      (!capacityOf(node) || node.facts.poolTokens?.inferred),
  );
  return { worst, contextTokens, prefills, decodes, assumed, guessesPool };
}

function nameFor({ files: [file] }: Node): string {
  return [...stemOf(fileLabel(file).replace(/.*[/\\]/, ''))].slice(0, LIMITS.nameLength / 2).join('');
}
