// One worker, and its place among the others.
import { max } from 'd3';
import type { Rejection } from '../../protocol/config';
import { ROLES } from '../../protocol/workers';
import type { Engine, Fact, Facts, Observation, RejectedRequest, Settings } from './facts';
import { isAtLeast, SINCE } from './releases';
import { withDerivedSizes } from './sizes';

export interface Node {
  /** Every file about it, in the order given. */
  files: [string, ...string[]];
  /** Tells it from the other nodes of its first file. */
  part: string | null;
  engine: Engine | null;
  facts: Facts;
  /** How many a manifest asks for, beyond those that have files of their own. */
  replicas: number;
  /** Null where no log of it was read. */
  rejected: RejectedRequest[] | null;
  observations: Observation[];
  /** Settings where the user said one thing and the file another. */
  disputed?: (keyof Settings)[];
  overrides?: Partial<Settings>;
}

/** All that the files of one command show. */
export interface Survey {
  nodes: Node[];
  /** The files that show a router. */
  routers: string[];
  /** Files that were understood, and have no bearing. */
  irrelevantFiles: string[];
  /** What /v1/models offers to clients. */
  listedContext?: Fact<number>;
  /** Stands in where no node is a decode node. */
  decodePoolTokens?: number;
}

export const fileLabel = (file: string): string => (file === '-' ? 'standard input' : file);
export const baseName = (file: string): string => file.replace(/.*[/\\]/, '');

export function nameOf({ files: [file], part }: Node): string {
  return part === null ? fileLabel(file) : `${fileLabel(file)} (${part})`;
}

/** Its name, and then its other files. */
export function namesOf(node: Node): string[] {
  return [nameOf(node), ...node.files.slice(1).map(fileLabel)];
}

export const roleOf = (node: Node): Settings['role'] | undefined => node.facts.role?.value;

/** An SGLang node that is, or may be, one side of a handoff. */
export const handsOver = (node: Node): boolean => node.engine === 'sglang' && roleOf(node) !== 'unified';

/** Fills what the files left unknown. A file wins where it spoke. */
export function withOverrides(node: Node, overrides: Partial<Settings>): Node {
  if (node.engine === 'simulated') return node;
  const given = Object.entries(overrides).filter(([, value]) => value !== undefined) as [keyof Settings, unknown][];
  const supplied = given.map(([name, value]) => [name, { value, line: null, source: 'you said so' }]);
  const facts: Facts = Object.fromEntries(supplied);
  const explicit = Object.entries(node.facts).filter(([name, fact]) => !(fact.inferred && name in facts));
  const read = withDerivedSizes(Object.fromEntries(explicit), facts);
  if (!read.poolTokens && read.maxPoolTokens && (overrides.poolTokens ?? 0) > read.maxPoolTokens.value)
    read.poolTokens = read.maxPoolTokens;
  const disputed = given.filter(([name, value]) => read[name] && read[name].value !== value).map(([name]) => name);
  if ((overrides.contextTokens ?? Number.POSITIVE_INFINITY) < (read.minContextTokens?.value ?? 0))
    disputed.push('minContextTokens');
  return {
    ...node,
    engine: node.engine ?? (facts.version ? 'sglang' : null),
    facts: withDerivedSizes({ ...facts, ...read }),
    disputed: [...(node.disputed ?? []), ...disputed],
    overrides: { ...node.overrides, ...Object.fromEntries(given) },
  };
}

/** Teams upgrade first and look back later, so today's manifest or packages say nothing of an old log. */
export function isVersionOfItsLog({ facts, overrides, observations }: Node): boolean {
  const logs = observations.filter(({ rejected }) => rejected);
  const seeds = observations.flatMap(({ source, identifiers }) => (source === 'info' && identifiers.seed) || []);
  const isSameProcess = logs.some(({ identifiers }) => seeds.includes(identifiers.seed ?? ''));
  const isOwn = logs.some((log) => Object.values(log.facts).some(({ file }) => file === facts.version?.file));
  return logs.length === 0 || overrides?.version !== undefined || isSameProcess || isOwn;
}

export function rejectionOf({ engine, facts: { version, patch } }: Node): Rejection | undefined {
  if (engine === 'vllm') return undefined;
  if (patch?.value === 'at-admission' || isAtLeast(version?.value, SINCE.refusalAtAdmission)) return 'at-admission';
  const isFixed = patch !== undefined || isAtLeast(version?.value, SINCE.refusalAfterForward);
  return isFixed === undefined ? undefined : isFixed ? 'after-forward' : 'placeholder';
}

/** The nodes on the other side of the handoff. Each lane of a scenario is a deployment of its own. */
export function peersOf(node: Node, nodes: readonly Node[]): Node[] {
  const other = roleOf(node) === 'decode' ? 'prefill' : 'decode';
  return servingGroupOf(node, nodes).filter((peer) => roleOf(peer) === other);
}

const modelOf = (node: Node) => node.observations.find(({ identifiers }) => identifiers.model)?.identifiers.model;

/** The nodes that answer the same requests, itself included. A whole server of another model does not. */
export function servingGroupOf(node: Node, nodes: readonly Node[]): Node[] {
  const alike = nodes.filter(({ engine }) => engine === node.engine);
  const laneOf = ({ files: [file], part }: Node): string => JSON.stringify([file, part]);
  if (node.engine === 'simulated') return alike.filter((other) => laneOf(other) === laneOf(node));
  // The two roles may mount one model at two paths, so a path sets nodes apart only if it has both.
  const models = ROLES.map((role) => new Set(nodes.filter((each) => roleOf(each) === role).map(modelOf)));
  const hasBothRoles = (each: Node): boolean => models.every((ofRole) => modelOf(each) && ofRole.has(modelOf(each)));
  return alike.filter(
    (other) =>
      !differ(modelOf(node), modelOf(other)) ||
      (handsOver(node) && handsOver(other) && !(hasBothRoles(node) && hasBothRoles(other))),
  );
}

/** Both are known, and they are not the same. */
export const differ = (a: unknown, b: unknown): boolean => a !== undefined && b !== undefined && a !== b;

/** Its own, or else the least that it should be. That can show a pool to be too small, and never large enough. */
export function contextFor(node: Node, { nodes }: Survey): number | undefined {
  const others = handsOver(node) ? servingGroupOf(node, nodes).filter(handsOver) : [];
  const bounds = [node.facts.minContextTokens, ...others.map(({ facts }) => facts.contextTokens)];
  return node.facts.contextTokens?.value ?? max(bounds, (bound) => bound?.value);
}
