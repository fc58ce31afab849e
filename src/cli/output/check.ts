import colours from 'picocolors';
import { count, listNames } from '../../base/format';
import { printable } from '../../base/printable';
import { type Assessment, type Finding, suspectNodes } from '../../tools/check/assessment';
import type { Settings } from '../../tools/check/facts';
import { type Action, actionsOf, groupFindings, groupNodes, type NodeGroup } from '../../tools/check/groups';
import { describeRemedy } from '../../tools/check/json';
import { fileLabel, type Node, nameOf, namesOf } from '../../tools/check/node';
import {
  describeEngine,
  factRows,
  LEVEL_NAMES,
  notAssessed,
  RESULT_HEADLINES,
  summarise,
} from '../../tools/check/wording';
import { formatJunit } from '../junit';
import { hanging, table } from '../terminal';

const PAINTS = { risk: colours.red, unknown: colours.yellow, note: colours.dim, ok: colours.green };
const MOST_REJECTED = 30;

const FLAGS: Partial<Record<keyof Settings, string>> = {
  role: '--role',
  poolTokens: '--pool',
  contextTokens: '--context',
  version: '--engine-version',
  transferBackend: '--transfer-backend',
  deferredRelease: '--deferred-release',
  autoTruncate: '--auto-truncate',
};

export function formatCheck(assessment: Assessment, width: number): string {
  const { result, nodes } = assessment;
  const section = (title: string, lines: string[]): string[] =>
    lines.length > 0 ? [[colours.bold(title), ...lines].join('\n')] : [];
  const findings = groupFindings(assessment).map(({ finding: { level, message, scenarios }, where }) => {
    const see = scenarios.length > 0 ? colours.dim(` See it: kvlab run ${scenarios.join(' | ')}`) : '';
    return hanging(
      `  ${PAINTS[level](LEVEL_NAMES[level].padEnd(9))}`,
      `${colours.bold(printable(where))}: ${message}${see}`,
      width,
    );
  });
  const actions = actionsOf(assessment).map((action, index) => ({
    level: action.level,
    text: formatAction(action, index, width),
  }));
  const fleet = groupNodes(nodes);
  return [
    hanging('', `${colours.bold(PAINTS[result](`${RESULT_HEADLINES[result]}.`))} ${summarise(assessment)}`, width),
    ...section('Findings', findings),
    ...section(
      'What to do, in order',
      actions.filter(({ level }) => level !== 'note').map(({ text }) => text),
    ),
    ...section(
      'Precautions',
      actions.filter(({ level }) => level === 'note').map(({ text }) => text),
    ),
    ...suspectNodes(assessment).flatMap((node) =>
      section(`Rejected by ${printable(nameOf(node))}`, formatRejected(node)),
    ),
    ...section(
      'Seen, and not assessed',
      notAssessed(assessment).map((text) => hanging('  ', printable(text), width)),
    ),
    ...fleet.filter(({ nodes: [{ engine }] }) => engine).map((group) => formatGroup(group, width)),
  ].join('\n\n');
}

function formatAction({ text, flag, needs }: Action, index: number, width: number): string {
  const instead =
    needs.length > 0
      ? ` Or say what you know with ${listNames(
          needs.map((name) => FLAGS[name] ?? name),
          8,
        )}.`
      : '';
  return hanging(`${index + 1}. `.padStart(5), text + instead, width) + (flag ? `\n       ${colours.cyan(flag)}` : '');
}

function formatRejected({ rejected }: Node): string[] {
  const all = rejected ?? [];
  const rows = all
    .slice(0, MOST_REJECTED)
    .map(({ time, id, promptTokens, line }) => [
      '',
      time ?? 'no time',
      id ?? 'no id',
      `${count(promptTokens)} tokens`,
      colours.dim(`line ${count(line)}`),
    ]);
  return [
    ...table(rows),
    ...(all.length > MOST_REJECTED ? [`  And ${count(all.length - MOST_REJECTED)} more, which --json lists.`] : []),
  ];
}

function formatGroup({ title, nodes }: NodeGroup, width: number): string {
  const [first] = nodes;
  const rows = factRows(first).map(({ label, value, source }) => [
    '',
    label,
    value ?? colours.yellow('unknown'),
    colours.dim(printable(source)),
  ]);
  const names = nodes.length > 1 ? nodes.map(nameOf) : namesOf(first);
  const from = `${describeEngine(first)}, from ${printable(listNames([...new Set(names)], 8))}${nodes.length > 1 ? '. Lines are the first one’s.' : ''}`;
  return [hanging(`${colours.bold(title)}: `, from, width), ...table(rows)].join('\n');
}

/** Every node has the same cases, so that a dashboard can follow each. */
const CASES: Record<Finding['id'], string> = {
  unread: 'the files settle it',
  missing: 'the files settle it',
  conflict: 'the files settle it',
  router: 'the files settle it',
  capacity: 'the pool holds the context',
  hang: 'the pool holds the context',
  'length-leak': 'a rejected request is not run',
  'placeholder-bug': 'a rejected request is not run',
  'rejected-requests': 'a rejected request is not run',
  'auto-truncate': 'a rejected request is not run',
  'no-leak-path': 'a rejected request is not run',
  'late-write': 'pages are held until writes land',
  'mixed-releases': 'pages are held until writes land',
  'hold-timer': 'pages are held until writes land',
  'hold-outcomes': 'pages are held until writes land',
  'vllm-handoff': 'pages are held until writes land',
  detector: 'precautions',
  'prefix-cache': 'precautions',
};

/** What it cannot tell is an error, not a skip, so that no dashboard shows it green. */
export function checkJunit({ nodes, findings, result }: Assessment): string {
  const suites = nodes.map((node, index) => {
    const own = findings.filter((finding) => finding.node === index);
    const cases = [...new Set(Object.values(CASES))].map((name) => {
      // An unknown size leaves the pool unjudged, and a file that was not read leaves everything so.
      const bears = ({ id, needs }: Finding): boolean =>
        CASES[id] === name ||
        node.engine === null ||
        (id === 'missing' && !needs.includes('role') && needs.length > 0 && name === CASES.capacity);
      const about = own.filter(bears);
      const said = (level: Finding['level']): string =>
        about.flatMap((each) => (each.level === level ? each.message : [])).join(' ');
      return {
        name,
        failure: said('risk') || null,
        error: !said('risk') && said('unknown') ? `Cannot tell. ${said('unknown')}` : undefined,
        output:
          about.flatMap(({ message, remedies }) => [message, ...remedies.map(describeRemedy)]).join('\n') ||
          'Nothing found.',
      };
    });
    const name = stableName(node, nodes);
    return { name, className: `check.${name}`, properties: { result }, cases };
  });
  return formatJunit('kvlab check', suites);
}

/** Counts the nodes of a file, as a line number would move with every edit. */
function stableName(node: Node, nodes: readonly Node[]): string {
  const ofFile = nodes.filter(({ files }) => files[0] === node.files[0]);
  return fileLabel(node.files[0]) + (ofFile.length > 1 ? ` node ${ofFile.indexOf(node) + 1}` : '');
}
