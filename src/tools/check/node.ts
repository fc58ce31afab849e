import { parseWhole } from '../../base/numbers';
import type { Rejection } from '../../protocol/config';
import { LIMIT_MARGIN_TOKENS, limitFor } from '../../protocol/config';

export const NODE_ROLES = ['prefill', 'decode', 'unified'] as const;
export const PATCHES = ['after-forward', 'at-admission'] as const;
export const MAX_TOKENS = 2 ** 32;

/** All that is ever taken from a file: numbers and words of our own. So nothing that is kept can hold a key. */
export interface Settings {
  role: (typeof NODE_ROLES)[number];
  poolTokens: number;
  contextTokens: number;
  /** The shortest prompt that the node rejects, where it said so itself. */
  limitTokens: number;
  /** `--max-total-tokens`: the pool is no larger. */
  maxPoolTokens: number;
  pageTokens: number;
  /** `--num-reserved-decode-tokens`. */
  reservedTokens: number;
  version: string;
  /** A fix that the version alone would not have. */
  patch: (typeof PATCHES)[number];
  autoTruncate: boolean;
  deferredRelease: boolean;
  checksum: 'off' | 'requested';
  canary: 'off' | 'requested' | 'active';
}

export interface Fact<Value> {
  value: Value;
  /** Null where the user supplied it, or a scenario did. */
  line: number | null;
  /** What on that line gave it, in our words. */
  source: string;
  /** It rests on something being absent, so what the user says outranks it. */
  inferred?: boolean;
}

/** What is missing is unknown. */
export type Facts = { [Name in keyof Settings]?: Fact<Settings[Name]> };

export interface Node {
  file: string;
  /** Tells it from the other nodes in its file. */
  part: string | null;
  engine: 'sglang' | 'vllm' | 'simulated' | null;
  facts: Facts;
  /** Settings where the user said one thing and the file another. */
  disputed?: (keyof Settings)[];
}

export interface Reading {
  file: string;
  nodes: Node[];
  /** What /v1/models or a list of variables says, which holds for the nodes of other files too. */
  shared: Facts;
}

/** The nodes of several files as one deployment. A model list with no node beside it stands for an unknown one. */
export function combine(readings: readonly Reading[]): Node[] {
  const shared: Facts = Object.assign({}, ...readings.map((reading) => reading.shared));
  const nodes = readings.flatMap((reading) => reading.nodes);
  if (nodes.length === 0) return readings.map(({ file }) => ({ file, part: null, engine: null, facts: shared }));
  return nodes.map((node) => ({ ...node, facts: withDerivedSizes({ ...shared, ...node.facts }) }));
}

export function nameOf({ file, part }: Node): string {
  const name = file === '-' ? 'standard input' : file;
  return part === null ? name : `${name} (${part})`;
}

export function settingsOf({ facts }: Pick<Node, 'facts'>): Partial<Settings> {
  return Object.fromEntries(Object.entries(facts).map(([name, { value }]) => [name, value]));
}

/** Fills what the file left unknown. The file wins where it spoke. */
export function supply(node: Node, told: Partial<Settings>): Node {
  const given = Object.entries(told).filter(([, value]) => value !== undefined) as [keyof Settings, unknown][];
  const facts: Facts = Object.fromEntries(
    given.map(([name, value]) => [name, { value, line: null, source: 'you said so' }]),
  );
  const firm = Object.entries(node.facts).filter(([name, fact]) => !(fact.inferred && name in facts));
  const read = withDerivedSizes(Object.fromEntries(firm), facts);
  const disputed = given.filter(([name, value]) => read[name] && read[name].value !== value).map(([name]) => name);
  const engine = node.engine ?? (facts.version ? 'sglang' : null);
  return { ...node, engine, facts: withDerivedSizes({ ...facts, ...read }), disputed };
}

/** The limit is the smaller of pool and context, less six. So it gives one of them if the other is larger. */
function withDerivedSizes(facts: Facts, supplied: Facts = {}): Facts {
  const { limitTokens, poolTokens, contextTokens, maxPoolTokens } = { ...supplied, ...facts };
  if (!limitTokens) {
    // A cap can show that a pool is too small, and never that it is large enough.
    const capped = !poolTokens && maxPoolTokens && contextTokens && maxPoolTokens.value < contextTokens.value;
    return capped
      ? {
          ...facts,
          poolTokens: { ...maxPoolTokens, source: `${maxPoolTokens.source}, so at most this`, inferred: true },
        }
      : facts;
  }
  const smaller = {
    value: limitTokens.value + LIMIT_MARGIN_TOKENS,
    line: limitTokens.line,
    source: `${limitTokens.source} plus ${LIMIT_MARGIN_TOKENS}`,
  };
  if (!facts.poolTokens && contextTokens && smaller.value < contextTokens.value)
    return { ...facts, poolTokens: smaller };
  if (!facts.contextTokens && poolTokens && smaller.value < poolTokens.value)
    return { ...facts, contextTokens: smaller };
  return facts;
}

export function limitOf(node: Node): number | undefined {
  const { poolTokens, contextTokens, limitTokens } = settingsOf(node);
  if (poolTokens === undefined || contextTokens === undefined) return limitTokens;
  return limitFor(contextTokens, poolTokens);
}

export function parseTokens(text: string): number | undefined {
  const tokens = parseWhole(text) ?? 0;
  return tokens > 0 && tokens <= MAX_TOKENS ? tokens : undefined;
}

const VERSION = /^v?((\d{1,3})\.(\d{1,3})\.(\d{1,3})((?:[.-]?(?:post|rc|a|b|dev)\d{1,9}){0,3}))(?:\+[\w.-]+)?$/;

/** Drops a build suffix, which is free text. */
export function parseVersion(text: string): string | undefined {
  return text.trim().match(VERSION)?.[1];
}

/** Undefined where the number does not settle it: a pre-release of that version, or a source build with no tag. */
export function isAtLeast(version: string | undefined, release: string): boolean | undefined {
  const rank = (text: string): number =>
    (text.match(VERSION) ?? []).slice(2, 5).reduce((sum, part) => sum * 1e3 + +part, 0);
  if (version === undefined || rank(version) === 0) return undefined;
  if (rank(version) !== rank(release)) return rank(version) > rank(release);
  return /^[.-]?(rc|a|b|dev)/.test(version.match(VERSION)?.[5] ?? '') ? undefined : true;
}

/** The first SGLang release with each change. */
export const RELEASES = {
  afterForward: '0.5.20',
  atAdmission: '0.5.21',
  deferredByDefault: '0.5.21',
  advised: '0.5.22',
};

export function rejectionOf(node: Node): Rejection | undefined {
  const { version, patch } = settingsOf(node);
  if (patch === 'at-admission' || isAtLeast(version, RELEASES.atAdmission)) return 'at-admission';
  const fixed = patch !== undefined || isAtLeast(version, RELEASES.afterForward);
  if (fixed === undefined) return undefined;
  return fixed ? 'after-forward' : 'placeholder';
}
