// A fleet repeats itself. Like nodes, like findings and like remedies are each said once.
import { groups, sum } from 'd3';
import { count, listNames } from '../../base/format';
import { required } from '../../base/required';
import { type Assessment, byLevel, type Finding, REMEDY_KINDS, type Remedy } from './assessment';
import { type Node, nameOf, roleOf } from './node';
import { describeEngine, factRows } from './wording';

const headcount = (nodes: readonly Node[]): number => sum(nodes, ({ replicas }) => replicas);
const kindOf = (node: Node): string => roleOf(node) ?? (node.engine ? describeEngine(node) : 'unread');

export interface NodeGroup {
  /** Such as "8 x decode". */
  title: string;
  nodes: [Node, ...Node[]];
}

export function groupNodes(nodes: readonly Node[], setsApart?: (node: Node) => unknown): NodeGroup[] {
  const shown = (node: Node) => factRows(node).map(({ name, value }) => [name, value]);
  const likeness = (node: Node): string =>
    JSON.stringify([node.engine, setsApart?.(node), node.observations[0]?.lane, shown(node)]);
  return groups(nodes, likeness).map(([, alike]) => ({
    title: `${count(headcount(alike))} x ${kindOf(required(alike[0], 'node'))}`,
    nodes: alike as NodeGroup['nodes'],
  }));
}

export interface FindingGroup {
  finding: Finding;
  where: string;
}

export function groupFindings({ findings, nodes }: Assessment): FindingGroup[] {
  return groups(findings, ({ level, message }) => level + message).map(([, alike]) => {
    const having = alike.map(({ node }) => required(nodes[node], 'node'));
    const names = having.map((node) => (node.engine === 'simulated' ? `${node.part}, ${roleOf(node)}` : nameOf(node)));
    const counts = groups(having, kindOf).map(([kind, some]) => `${count(headcount(some))} x ${kind}`);
    const finding = required(alike[0], 'finding');
    if (finding.id === 'router' && finding.level === 'note') return { finding, where: 'The router' };
    const isFew = headcount(having) <= 2 || having.some(({ engine }) => engine === 'simulated' || engine === null);
    return { finding, where: listNames(isFew ? [...new Set(names)] : counts) };
  });
}

export interface Action extends Remedy {
  /** That of the worst finding that asks for it. */
  level: Finding['level'];
  /** The settings that the user could state instead. */
  needs: Finding['needs'];
}

export function actionsOf({ findings }: Assessment): Action[] {
  const asked = findings.flatMap(({ level, accepted, needs, remedies }) =>
    remedies.map((remedy) => ({ ...remedy, level: accepted ? 'note' : level, needs })),
  );
  return groups(asked, ({ text, flag }) => text + flag)
    .map(([, alike]) => ({ ...required(alike[0], 'remedy'), needs: [...new Set(alike.flatMap(({ needs }) => needs))] }))
    .sort((a, b) => byLevel(a, b) || REMEDY_KINDS.indexOf(a.kind) - REMEDY_KINDS.indexOf(b.kind));
}
