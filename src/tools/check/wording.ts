// How the terminal, the report and the page all put an assessment into words.
import { capitalise, count, listNames, plural } from '../../base/format';
import { type Assessment, type Finding, suspectNodes } from './assessment';
import { type Fact, type Settings, unassessedIn } from './facts';
import { baseName, fileLabel, handsOver, type Node, rejectionOf } from './node';
import { isAtLeast, SINCE } from './releases';

const ENGINE_NAMES = { sglang: 'SGLang', vllm: 'vLLM', simulated: 'simulated' };

const LABELS: Partial<Record<keyof Settings, string>> = {
  role: 'Role',
  poolTokens: 'Pool',
  poolCount: 'Pools a request',
  windowPoolTokens: 'Window pool',
  contextTokens: 'Context',
  minContextTokens: 'Context, at least',
  concurrency: 'Requests that fit',
  pageTokens: 'Page',
  version: 'Version',
  patch: 'Rejection',
  transferBackend: 'Transfer',
  connector: 'KV connector',
  autoTruncate: 'Auto-truncate',
  deferredRelease: 'Deferred release',
  holdSeconds: 'Hold, in seconds',
  checksum: 'Checksum',
  canary: 'KV canary',
  prefixCache: 'Prefix cache',
  hierarchicalCache: 'Hierarchical cache',
  cacheStorage: 'Its storage backend',
  lmcache: 'LMCache',
};

/** These are shown even when unknown. */
function askedOf(node: Node): (keyof Settings)[] {
  const sizes = ['poolTokens', 'contextTokens'] as const;
  if (!handsOver(node)) return node.engine === 'vllm' ? [...sizes] : ['role', ...sizes];
  return ['role', ...sizes, 'version', 'patch', 'transferBackend', 'autoTruncate', 'deferredRelease'];
}

const WORDS: Record<string, string> = {
  true: 'on',
  false: 'off',
  unified: 'not disaggregated',
  active: 'confirmed active',
  mooncake: 'Mooncake',
  nixl: 'NIXL',
  mori: 'MORI',
};

export const labelOf = (name: keyof Settings): string => LABELS[name] ?? name;
export const wordFor = (value: unknown): string => WORDS[String(value)] ?? String(value);
export const describeEngine = ({ engine }: Node): string => (engine ? ENGINE_NAMES[engine] : 'unknown engine');

export interface FactRow {
  name: keyof Settings;
  label: string;
  /** Null when unknown. */
  value: string | null;
  source: string;
}

function defaultHold(node: Node): Fact<boolean> | undefined {
  const { version, allVariables, variablesHidden, deferredReleaseHidden } = node.facts;
  const isDefault =
    allVariables && !variablesHidden && !deferredReleaseHidden && isAtLeast(version?.value, SINCE.defaultHold);
  return isDefault ? { value: true, line: null, source: 'the default, which its manifest leaves alone' } : undefined;
}

export function factRows(node: Node): FactRow[] {
  if (!node.engine) return [];
  const rejection = node.engine === 'sglang' ? rejectionOf(node) : undefined;
  const isShown = (name: keyof Settings): boolean =>
    askedOf(node).includes(name) ||
    (node.engine !== 'simulated' && name in node.facts && !(name === 'poolCount' && node.facts[name]?.value === 1));
  return (Object.keys(LABELS) as (keyof Settings)[]).filter(isShown).map((name) => {
    const implied = name === 'patch' && rejection && rejection !== node.facts.patch?.value;
    const fact: Fact<unknown> | undefined = implied
      ? { value: rejection, line: null, source: 'its version' }
      : (node.facts[name] ?? (name === 'deferredRelease' ? defaultHold(node) : undefined));
    const { file, line } = fact ?? {};
    const isElsewhere = file !== undefined && (node.files.length > 1 || file !== node.files[0]);
    const place = [isElsewhere && baseName(fileLabel(file)), line && `line ${count(line)}`];
    return {
      name,
      label: labelOf(name),
      value: fact ? (name.endsWith('Tokens') ? plural(Number(fact.value), 'token') : wordFor(fact.value)) : null,
      source: [place.filter(Boolean).join(' '), fact?.source].filter(Boolean).join(': '),
    };
  });
}

export const RESULT_HEADLINES: Record<Assessment['result'], string> = {
  risk: 'At risk',
  unknown: 'Cannot tell',
  ok: 'No risk found',
};

export const levelName = ({ level, accepted }: Finding): string => (accepted ? 'Accepted' : capitalise(level));

export function describeAccepted({ findings }: Assessment): string {
  const ids = [...new Set(findings.flatMap(({ id, accepted }) => (accepted ? id : [])))];
  return ids.length > 0 ? `Accepted, and not settled: ${listNames(ids, 20)}.` : '';
}

export const summarise = (assessment: Assessment): string =>
  `${conclusionOf(assessment)} ${describeAccepted(assessment)}`.trimEnd();

function conclusionOf(assessment: Assessment): string {
  const { result, findings, nodes } = assessment;
  if (result === 'unknown') return 'Something that decides it is missing or unclear. Unknown is not safe.';
  if (nodes.every((node) => node.engine === 'simulated'))
    return result === 'ok' ? 'Every pool holds the context.' : 'A pool is smaller than the context.';
  if (result === 'ok') {
    const isNarrowed = findings.some(({ scenarios }) => scenarios.includes('false-drain'));
    return `${isNarrowed ? 'One narrow late write stays open in this release: see the notes. ' : ''}This reads settings for known failures. It does not test what the deployment does.`;
  }
  const past = suspectNodes(assessment).flatMap(({ rejected }) => rejected ?? []);
  if (findings.some(({ id, level }) => level === 'risk' && id !== 'capacity' && id !== 'host-salt'))
    return `One tenant’s text may reach another${past.length > 0 ? `, and the logs name ${plural(past.length, 'request')} where it may have` : ''}.`;
  if (findings.some(({ id, level }) => level === 'risk' && id === 'host-salt'))
    return 'Salts do not keep tenants apart in the host tier, so the speed of a reply can tell one what another has sent.';
  const unsettled = findings.some(({ level, accepted }) => level === 'unknown' && !accepted);
  return `A pool is smaller than the context. ${unsettled ? 'Whether anything can leak is not settled.' : 'That refuses long prompts; no leak was found.'}`;
}

/** What the files show that no rule has judged. */
export function notAssessed({ nodes, routers, irrelevantFiles }: Assessment): string[] {
  const lines = unassessedIn(nodes).map((words) => `${capitalise(words)}.`);
  if (nodes.every(({ observations }) => observations.length === 0)) return lines;
  const list = (files: string[]): string => listNames(files.map(fileLabel));
  if (routers.length > 0) lines.push(`The router, in ${list(routers)}. It is not a worker.`);
  if (irrelevantFiles.length > 0) lines.push(`Nothing about a worker is in ${list(irrelevantFiles)}.`);
  return lines;
}
