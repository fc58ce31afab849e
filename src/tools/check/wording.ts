// How both front ends put an assessment into words.
import { count, plural } from '../../base/format';
import type { Assessment, Finding } from './assessment';
import { type Fact, type Node, nameOf, rejectionOf, type Settings, settingsOf } from './node';

export const ENGINE_NAMES = { sglang: 'SGLang', vllm: 'vLLM', simulated: 'simulated' };

const LABELS: Partial<Record<keyof Settings, string>> = {
  role: 'Role',
  poolTokens: 'Pool',
  contextTokens: 'Context',
  pageTokens: 'Page',
  version: 'Version',
  patch: 'Rejection',
  autoTruncate: 'Auto-truncate',
  deferredRelease: 'Deferred release',
  checksum: 'Checksum',
  canary: 'KV canary',
};

const SHOWN: Record<NonNullable<Node['engine']>, (keyof Settings)[]> = {
  sglang: Object.keys(LABELS) as (keyof Settings)[],
  vllm: ['poolTokens', 'contextTokens', 'version'],
  simulated: ['role', 'poolTokens', 'contextTokens'],
};

const WORDS: Record<string, string> = {
  true: 'on',
  false: 'off',
  unified: 'not disaggregated',
  active: 'confirmed active',
};

export function labelOf(name: keyof Settings): string {
  return LABELS[name] ?? name;
}

export function wordFor(value: unknown): string {
  return typeof value === 'number' ? plural(value, 'token') : (WORDS[String(value)] ?? String(value));
}

export interface FactRow {
  name: keyof Settings;
  label: string;
  /** Null when unknown. */
  value: string | null;
  source: string;
}

export function factRows(node: Node): FactRow[] {
  const rejection = rejectionOf(node);
  return (node.engine ? SHOWN[node.engine] : []).map((name) => {
    const implied = name === 'patch' && rejection && rejection !== node.facts.patch?.value;
    const fact: Fact<unknown> | undefined = implied
      ? { value: rejection, line: null, source: 'its version' }
      : node.facts[name];

    return {
      name,
      label: labelOf(name),
      value: fact ? wordFor(fact.value) : null,
      source: [fact?.line && `line ${count(fact.line)}`, fact?.source].filter(Boolean).join(': '),
    };
  });
}

export const RESULT_HEADLINES: Record<Assessment['result'], string> = {
  risk: 'At risk',
  unknown: 'Cannot tell',
  ok: 'No risk found',
};

export const LEVEL_NAMES: Record<Finding['level'], string> = { risk: 'Risk', unknown: 'Unknown', note: 'Note' };

export function summarise({ result, findings, nodes }: Assessment): string {
  if (result === 'unknown') return 'The files leave out something that decides it. Unknown is not safe.';
  if (nodes.every((node) => node.engine === 'simulated'))
    return result === 'ok' ? 'Every pool holds the context.' : 'A pool is smaller than the context.';
  if (result === 'ok') return 'This reads settings for known failures. It does not test what the deployment does.';
  if (findings.some(({ id, level }) => level === 'risk' && id !== 'capacity'))
    return 'One tenant’s text may reach another.';
  const unsettled = findings.some(({ level }) => level === 'unknown');
  return `A pool is smaller than the context. ${unsettled ? 'Whether anything can leak is not settled.' : 'That refuses long prompts; no leak was found.'}`;
}

/** Findings that several nodes share, once each, with the names of those nodes. */
export function groupFindings({ findings, nodes }: Assessment): { finding: Finding; where: string[] }[] {
  const groups = new Map<string, { finding: Finding; where: string[] }>();
  for (const finding of findings) {
    const group = groups.get(finding.level + finding.message) ?? { finding, where: [] };
    const node = nodes[finding.node] as Node;
    group.where.push(node.engine === 'simulated' ? `${node.part}, ${settingsOf(node).role}` : nameOf(node));
    groups.set(finding.level + finding.message, group);
  }
  return [...groups.values()];
}
