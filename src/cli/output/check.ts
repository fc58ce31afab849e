import colours from 'picocolors';
import { listNames } from '../../base/format';
import { printable } from '../../base/printable';
import type { Assessment } from '../../tools/check/assessment';
import { type Node, nameOf, rejectionOf, type Settings, settingsOf } from '../../tools/check/node';
import {
  ENGINE_NAMES,
  factRows,
  groupFindings,
  LEVEL_NAMES,
  RESULT_HEADLINES,
  summarise,
} from '../../tools/check/wording';
import { hanging, table } from '../terminal';

const PAINTS = { risk: colours.red, unknown: colours.yellow, note: colours.dim, ok: colours.green };

const FLAGS: Partial<Record<keyof Settings, string>> = {
  role: '--role',
  poolTokens: '--pool',
  contextTokens: '--context',
  version: '--engine-version (and --patched for a backport)',
  deferredRelease: '--deferred-release',
};

/** The output of `kvlab check --json`. Programs depend on every field here: add, but never change or remove. */
export function checkJson({ result, nodes, findings }: Assessment) {
  return {
    version: 1,
    result,
    nodes: nodes.map(nodeJson),
    findings: findings.map(({ id, level, node, message, advice, promptTokens }) => ({
      id,
      level,
      node,
      message,
      advice,
      promptTokens,
    })),
  };
}

function nodeJson(node: Node) {
  const values = settingsOf(node);
  const known = <Name extends keyof Settings>(...names: Name[]) =>
    Object.fromEntries(names.map((name) => [name, values[name] ?? null]));
  return {
    file: node.file,
    part: node.part,
    engine: node.engine,
    ...known('role', 'poolTokens', 'contextTokens', 'version', 'pageTokens'),
    rejection: node.engine === 'vllm' ? null : (rejectionOf(node) ?? null),
    defences: known('autoTruncate', 'deferredRelease', 'checksum', 'canary'),
    lines: Object.fromEntries(Object.entries(node.facts).flatMap(([name, { line }]) => (line ? [[name, line]] : []))),
  };
}

export function formatCheck(assessment: Assessment, width: number): string {
  const findings = groupFindings(assessment).flatMap(({ finding: { level, message, advice, needs }, where }) => {
    const lead = PAINTS[level](LEVEL_NAMES[level].padEnd(9));
    const flags =
      needs.length > 0 ? ` Or say what you know with ${listNames(needs.map((name) => FLAGS[name] ?? name))}.` : '';
    return [
      hanging(lead, `${colours.bold(printable(listNames(where)))}: ${message}`, width),
      ...(advice ? [hanging(`${' '.repeat(9)}→ `, advice + flags, width)] : []),
    ];
  });
  const { result, nodes } = assessment;
  const headline = `${colours.bold(PAINTS[result](`${RESULT_HEADLINES[result]}.`))} ${summarise(assessment)}`;
  return [...nodes.map(formatNode), findings.join('\n'), hanging('', headline, width)].filter(Boolean).join('\n\n');
}

function formatNode(node: Node): string {
  const rows = factRows(node).map(({ label, value, source }) => [
    '',
    label,
    value ?? colours.yellow('unknown'),
    colours.dim(source),
  ]);
  return [
    `${colours.bold(printable(nameOf(node)))}: ${node.engine ? ENGINE_NAMES[node.engine] : 'unknown engine'}`,
    ...table(rows),
  ].join('\n');
}
