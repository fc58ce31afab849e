// The output of `kvlab check --json`, which `node/contract.ts` declares.
import type { Assessment, Remedy } from './assessment';
import { type Settings, settingsOf } from './facts';
import { actionsOf } from './groups';
import { premisesOf } from './judge/premises';
import { type Node, rejectionOf } from './node';
import { notAssessed } from './wording';

export function checkJson(assessment: Assessment) {
  const { result, nodes, findings } = assessment;
  return {
    version: 1 as const,
    result,
    nodes: nodes.map(nodeJson),
    findings: findings.map(({ id, level, accepted, node, message, remedies, promptTokens, scenarios }) => {
      const advice = remedies.map(describeRemedy).join(' ') || null;
      return { id, level, accepted, node, message, advice, promptTokens, scenarios };
    }),
    actions: actionsOf(assessment).map(({ level, text, flag = null }) => ({ level, text, flag })),
    notAssessed: notAssessed(assessment),
  };
}

export function describeRemedy({ text, flag }: Remedy): string {
  return flag ? `${text} (${flag})` : text;
}

function nodeJson(node: Node) {
  const values = settingsOf(node);
  const known = <Name extends keyof Settings>(...names: Name[]) =>
    Object.fromEntries(names.map((name) => [name, values[name] ?? null])) as { [Each in Name]: Settings[Each] | null };
  const evidence = Object.entries(node.facts).flatMap(([setting, { file, line }]) =>
    file !== undefined && line ? { setting, file, line } : [],
  );
  return {
    files: [...node.files],
    part: node.part,
    replicas: node.replicas,
    engine: node.engine,
    ...known('role', 'poolTokens', 'contextTokens', 'version', 'pageTokens', 'transferBackend'),
    rejection: rejectionOf(node) ?? null,
    defences: known('autoTruncate', 'deferredRelease', 'checksum', 'canary'),
    evidence,
    premises: premisesOf(node).map(({ setting, from }) => ({ setting, from })),
    rejectedRequests: node.rejected,
  };
}
