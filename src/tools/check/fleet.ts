// The nodes as workers of known sizes. What is unknown is taken at its worst, and said to be assumed.
import { group, intersection, sort, sum } from 'd3';
import { inputError } from '../../base/errors';
import { count } from '../../base/format';
import type { Rejection } from '../../protocol/config';
import { LIMITS } from '../../scenario/limits';
import type { Node, Survey } from './node';
import { baseName, contextFor, fileLabel, handsOver, rejectionOf, roleOf, servingGroupOf } from './node';
import { capacityOf, roomOf, withDerivedSizes } from './sizes';
import { stemOf } from './survey';

export interface Worker {
  node?: Node;
  name?: string;
  poolTokens: number;
  rejection: Rejection;
}

const engineOf = (node: Node): Rejection => rejectionOf(node) ?? 'placeholder';
const takesPart = (node: Node): boolean => handsOver(node) || node.engine === 'simulated';
const roomsOf = (nodes: Node[]): number[] => nodes.flatMap((node) => roomOf(node) ?? []);

export function fleetOf(survey: Survey, withNames = false) {
  // A log that has lost its start-up still shows its pool, by what it rejects.
  const nodes = survey.nodes.map((node) => {
    const value = node.facts.limitTokens && !roomOf(node) && contextFor(node, survey);
    if (!value) return node;
    return { ...node, facts: withDerivedSizes(node.facts, { contextTokens: { value, line: null, source: '' } }) };
  });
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
  const prefillNodes = all.filter((node) => roleOf(node) !== 'decode');
  const decodeNodes = all.filter((node) => roleOf(node) === 'decode');
  const standIn = Math.max(0, ...roomsOf(decodeNodes)) || survey.decodePoolTokens;
  const decodeTokens = standIn ?? Math.max(contextTokens, roomOf(worst) ?? 0);
  const workersOf = (some: Node[], unknownPool: number): Worker[] => {
    const workers = some.flatMap((node) => {
      const worker = { node, poolTokens: roomOf(node) ?? unknownPool, rejection: engineOf(node) };
      return Array.from({ length: Math.min(node.replicas, LIMITS.workers + 1) }, () => ({ ...worker }));
    });
    // Where there are too many, those that tell the most stay.
    const ranked = sort(workers, ({ node, poolTokens }) => (node === worst ? 0 : poolTokens));
    const kept = intersection(workers, ranked.slice(0, LIMITS.workers));
    const byName = group(workers, ({ node }) => nameFor(node));
    const ownName = (name: string) => (withNames && byName.get(name)?.length === 1 ? name : undefined);
    return [...kept].map((worker) => ({ ...worker, name: ownName(nameFor(worker.node)) }));
  };
  const prefills = workersOf(prefillNodes, Math.min(...roomsOf(prefillNodes)));
  const decodes = workersOf(decodeNodes, decodeTokens);
  if (decodes.length === 0) decodes.push({ poolTokens: decodeTokens, rejection: engineOf(worst) });
  const isCut = [prefillNodes, decodeNodes].some((some) => sum(some, ({ replicas }) => replicas) > LIMITS.workers);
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
  const isGuessed = (node: Node) => !node.facts.limitTokens && (!capacityOf(node) || node.facts.poolTokens?.inferred);
  const guessesPool = prefillNodes.some((node) => engineOf(node) === 'placeholder' && isGuessed(node));
  return { worst, contextTokens, prefills, decodes, assumed, guessesPool };
}

function nameFor({ files: [file] }: Node): string {
  return [...stemOf(baseName(fileLabel(file)))].slice(0, LIMITS.nameLength / 2).join('');
}
