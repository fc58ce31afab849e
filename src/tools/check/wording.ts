// How the terminal, the report and the page all put an assessment into words.
import { capitalise, count, listNames, plural } from '../../base/format';
import { type Assessment, type Finding, suspectNodes } from './assessment';
import { type Engine, type Fact, type Settings, UNASSESSED } from './facts';
import { fileLabel, handsOver, type Node, rejectionOf } from './node';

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
};

/** These are shown even when unknown. */
const ASKED: Record<Engine | 'handoff', (keyof Settings)[]> = {
  handoff: [
    'role',
    'poolTokens',
    'contextTokens',
    'version',
    'patch',
    'transferBackend',
    'autoTruncate',
    'deferredRelease',
  ],
  sglang: ['role', 'poolTokens', 'contextTokens'],
  vllm: ['poolTokens', 'contextTokens'],
  simulated: ['role', 'poolTokens', 'contextTokens'],
};

const WORDS: Record<string, string> = {
  true: 'on',
  false: 'off',
  unified: 'not disaggregated',
  active: 'confirmed active',
  mooncake: 'Mooncake',
  nixl: 'NIXL',
  mori: 'MORI',
};

export function labelOf(name: keyof Settings): string {
  return LABELS[name] ?? name;
}

export function wordFor(value: unknown): string {
  return WORDS[String(value)] ?? String(value);
}

export function describeEngine({ engine }: Node): string {
  return engine ? ENGINE_NAMES[engine] : 'unknown engine';
}

export interface FactRow {
  name: keyof Settings;
  label: string;
  /** Null when unknown. */
  value: string | null;
  source: string;
}

export function factRows(node: Node): FactRow[] {
  if (!node.engine) return [];
  const rejection = node.engine === 'sglang' ? rejectionOf(node) : undefined;
  const isShown = (name: keyof Settings): boolean =>
    ASKED[handsOver(node) ? 'handoff' : (node.engine ?? 'sglang')].includes(name) ||
    (node.engine !== 'simulated' && name in node.facts && !(name === 'poolCount' && node.facts[name]?.value === 1));
  return (Object.keys(LABELS) as (keyof Settings)[]).filter(isShown).map((name) => {
    const implied = name === 'patch' && rejection && rejection !== node.facts.patch?.value;
    const fact: Fact<unknown> | undefined = implied
      ? { value: rejection, line: null, source: 'its version' }
      : node.facts[name];
    const isElsewhere = fact?.file !== undefined && (node.files.length > 1 || fact.file !== node.files[0]);
    const place = [
      isElsewhere && fileLabel(fact.file ?? '').replace(/.*[/\\]/, ''),
      fact?.line && `line ${count(fact.line)}`,
    ];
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
  if (findings.some(({ id, level }) => level === 'risk' && id !== 'capacity'))
    return `One tenant’s text may reach another${past.length > 0 ? `, and the logs name ${plural(past.length, 'request')} where it may have` : ''}.`;
  const unsettled = findings.some(({ level, accepted }) => level === 'unknown' && !accepted);
  return `A pool is smaller than the context. ${unsettled ? 'Whether anything can leak is not settled.' : 'That refuses long prompts; no leak was found.'}`;
}

/** What the files show that no rule has judged. */
export function notAssessed({ nodes, routers, irrelevantFiles }: Assessment): string[] {
  const features = Object.entries(UNASSESSED).flatMap(([name, words]) =>
    nodes.some(({ facts }) => name in facts) ? `${capitalise(words)}.` : [],
  );
  const hasWorkers = nodes.some(({ observations }) => observations.length > 0);
  return [
    ...features,
    ...(hasWorkers && routers.length > 0
      ? [`The router, in ${listNames(routers.map(fileLabel))}. It is not a worker.`]
      : []),
    ...(hasWorkers && irrelevantFiles.length > 0
      ? [`Nothing about a worker is in ${listNames(irrelevantFiles.map(fileLabel))}.`]
      : []),
  ];
}
