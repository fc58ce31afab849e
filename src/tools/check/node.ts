// One worker, and what follows from its facts alone.
import { LIMIT_MARGIN_TOKENS, limitFor, type Rejection } from '../../protocol/config';
import {
  type Engine,
  type Fact,
  type Facts,
  type Observation,
  type RejectedRequest,
  type Settings,
  settingsOf,
} from './facts';
import { traitOf } from './releases';

/** Our own allowance, of the largest page, before a logged limit counts as less than the sizes give. */
export const LIMIT_SLACK_TOKENS = 256 + LIMIT_MARGIN_TOKENS;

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
  const facts: Facts = Object.fromEntries(
    given.map(([name, value]) => [name, { value, line: null, source: 'you said so' }]),
  );
  const explicit = Object.entries(node.facts).filter(([name, fact]) => !(fact.inferred && name in facts));
  const read = withDerivedSizes(Object.fromEntries(explicit), facts);
  if (!read.poolTokens && read.maxPoolTokens && (overrides.poolTokens ?? 0) > read.maxPoolTokens.value)
    read.poolTokens = read.maxPoolTokens;
  const disputed = given.filter(([name, value]) => read[name] && read[name].value !== value).map(([name]) => name);
  if ((overrides.contextTokens ?? Number.POSITIVE_INFINITY) < (read.minContextTokens?.value ?? 0))
    disputed.push('minContextTokens');
  const engine = node.engine ?? (facts.version ? 'sglang' : null);
  return {
    ...node,
    engine,
    facts: withDerivedSizes({ ...facts, ...read }),
    disputed: [...(node.disputed ?? []), ...disputed],
    overrides: { ...node.overrides, ...Object.fromEntries(given) },
  };
}

/** The limit is the smaller of pool and context, less six. So it gives one of them if the other is larger. */
export function withDerivedSizes(facts: Facts, supplied: Facts = {}): Facts {
  const { limitTokens, poolTokens, contextTokens, maxPoolTokens, poolCount } = { ...supplied, ...facts };
  const pools = poolCount?.value ?? 1;
  if (!limitTokens) {
    // A cap can show that a pool is too small, and never that it is large enough.
    if (poolTokens || !maxPoolTokens || maxPoolTokens.value * pools >= (contextTokens?.value ?? 0)) return facts;
    const source = `${maxPoolTokens.source}, so at most this`;
    return { ...facts, poolTokens: { ...maxPoolTokens, source, inferred: true } };
  }
  const smaller = {
    ...limitTokens,
    value: limitTokens.value + LIMIT_MARGIN_TOKENS,
    source: `${limitTokens.source} plus ${LIMIT_MARGIN_TOKENS}`,
  };
  if (!facts.poolTokens && pools === 1 && contextTokens && smaller.value < contextTokens.value)
    return { ...facts, poolTokens: smaller };
  if (!facts.contextTokens && poolTokens && smaller.value < poolTokens.value * pools)
    return { ...facts, contextTokens: smaller };
  return facts;
}

/** `max_req_input_len` is the limit that the scheduler applies, so it outranks the sizes. */
export function statedLimitOf({ facts: { limitTokens } }: { facts: Facts }): number | undefined {
  return limitTokens?.source === 'max_req_input_len' ? limitTokens.value : undefined;
}

/** The most tokens of one request that its pools hold. */
export function capacityOf(node: { facts: Facts }): number | undefined {
  const { poolTokens, poolCount = 1, concurrency, contextTokens } = settingsOf(node);
  // For a hybrid model vLLM's count of tokens is wrong, and its concurrency right.
  if (concurrency !== undefined && contextTokens !== undefined) {
    const agrees = poolTokens !== undefined && poolTokens < contextTokens === concurrency < 1;
    if (!agrees && (concurrency !== 1 || poolTokens === undefined)) return Math.floor(concurrency * contextTokens);
  }
  if (poolTokens === undefined) return undefined;
  return Math.max(poolTokens * poolCount, (statedLimitOf(node) ?? 0) + LIMIT_MARGIN_TOKENS);
}

/** The shortest prompt that it rejects. */
export function limitOf(node: { facts: Facts }): number | undefined {
  const { contextTokens, limitTokens } = settingsOf(node);
  const capacity = capacityOf(node);
  if (capacity === undefined || contextTokens === undefined) return limitTokens && limitTokens + pastLimit(node);
  return Math.min(limitFor(contextTokens, capacity), limitTokens ?? Number.POSITIVE_INFINITY) + pastLimit(node);
}

export const pastLimit = ({ facts }: { facts: Facts }): number =>
  Number(traitOf(facts.version?.value, ({ limitIsInclusive }) => limitIsInclusive) === true);

/** Teams upgrade first and look back later, so today's manifest or packages say nothing of an old log. */
export function isVersionOfItsLog({ facts, overrides, observations }: Node): boolean {
  const logs = observations.filter(({ rejected }) => rejected);
  const seeds = observations.flatMap(({ source, identifiers }) => (source === 'info' && identifiers.seed) || []);
  const isSameProcess = logs.some(({ identifiers }) => seeds.includes(identifiers.seed ?? ''));
  const isOwn = logs.some((log) => Object.values(log.facts).some(({ file }) => file === facts.version?.file));
  return logs.length === 0 || overrides?.version !== undefined || isSameProcess || isOwn;
}

export function rejectionOf(node: Node): Rejection | undefined {
  const { version, patch } = settingsOf(node);
  if (node.engine === 'vllm') return undefined;
  if (patch === 'at-admission') return patch;
  const exact = traitOf(version, ({ rejection }) => rejection);
  if (exact === 'at-admission') return exact;
  const isFixed = patch !== undefined || traitOf(version, ({ rejection }) => rejection !== 'placeholder');
  return isFixed ? 'after-forward' : exact;
}

/** The nodes on the other side of the handoff. Each lane of a scenario is a deployment of its own. */
export function peersOf(node: Node, nodes: readonly Node[]): Node[] {
  const other = roleOf(node) === 'decode' ? 'prefill' : 'decode';
  return servingGroupOf(node, nodes).filter((peer) => roleOf(peer) === other);
}

/** The nodes that answer the same requests, itself included. A whole server of another model does not. */
export function servingGroupOf(node: Node, nodes: readonly Node[]): Node[] {
  const modelOf = ({ observations }: Node) =>
    observations.find(({ identifiers }) => identifiers.model)?.identifiers.model;
  // The two roles may mount one model at two paths, so a path sets nodes apart only if it has both.
  const [prefills, decodes] = ['prefill', 'decode'].map(
    (role) => new Set(nodes.filter((each) => roleOf(each) === role).map(modelOf)),
  );
  const hasBothRoles = (each: Node): boolean =>
    Boolean(modelOf(each) && prefills?.has(modelOf(each)) && decodes?.has(modelOf(each)));
  return nodes.filter((other) => {
    if (other.engine !== node.engine) return false;
    if (node.engine === 'simulated')
      return other.files[0] === node.files[0] && other.observations[0]?.lane === node.observations[0]?.lane;
    return (
      (handsOver(node) && handsOver(other) && !(hasBothRoles(node) && hasBothRoles(other))) ||
      (modelOf(node) ?? modelOf(other)) === (modelOf(other) ?? modelOf(node))
    );
  });
}

/** The longest context that it is known to serve whole, or at most to serve. */
export function roomOf(node: Node): number | undefined {
  const { limitTokens, contextTokens, maxPoolTokens, poolCount = 1 } = settingsOf(node);
  const capacity = capacityOf(node) ?? (maxPoolTokens && maxPoolTokens * poolCount);
  // A limit that the context explains says nothing of the pool.
  const isPoolsLimit =
    limitTokens !== undefined && limitTokens < Math.min(contextTokens ?? 0, capacity ?? 0) - LIMIT_SLACK_TOKENS;
  return isPoolsLimit ? limitTokens + LIMIT_MARGIN_TOKENS : capacity;
}
