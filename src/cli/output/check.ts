import colours from 'picocolors';
import { count, listNames } from '../../base/format';
import { printable } from '../../base/printable';
import { type Assessment, type Finding, QUESTIONS, suspectNodes } from '../../tools/check/assessment';
import { SUPPLYING_FLAGS } from '../../tools/check/facts';
import { type Action, actionsOf, groupFindings, groupNodes, type NodeGroup } from '../../tools/check/groups';
import { describeRemedy } from '../../tools/check/json';
import { premisesOf } from '../../tools/check/judge/premises';
import { fileLabel, type Node, nameOf, namesOf } from '../../tools/check/node';
import {
  describeEngine,
  factRows,
  levelName,
  notAssessed,
  RESULT_HEADLINES,
  summarise,
} from '../../tools/check/wording';
import { formatJunit } from '../junit';
import { hanging, table } from '../terminal';

const PAINTS = { risk: colours.red, unknown: colours.yellow, note: colours.dim, ok: colours.green };
const MOST_REJECTED = 30;
const ACCEPT_HINT = 'To pass with a doubt that you have weighed, give its id, shown in brackets, to --accept.';

export function formatCheck(assessment: Assessment, width: number): string {
  const { result, nodes } = assessment;
  const section = (title: string, lines: string[]): string[] =>
    lines.length > 0 ? [[colours.bold(title), ...lines].join('\n')] : [];
  const findings = groupFindings(assessment).map(({ finding, where }) => {
    const { id, level, message, scenarios } = finding;
    const see = scenarios.length > 0 ? colours.dim(` See it: kvlab run ${scenarios.join(' | ')}`) : '';
    return hanging(
      `  ${PAINTS[level](levelName(finding).padEnd(9))}`,
      `${colours.bold(printable(where))}: ${message}${level === 'unknown' ? colours.dim(` [${id}]`) : ''}${see}`,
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
    ...(result === 'unknown' ? [hanging('', ACCEPT_HINT, width)] : []),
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
          needs.map((name) => SUPPLYING_FLAGS[name] ?? name),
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
  const premises = premisesOf(first).map(({ setting, name, from }) =>
    setting === 'allFlags' && from === 'supplied'
      ? 'its unseen flags being off (assumed, as you gave its role)'
      : `${name} (${from ?? colours.yellow('unknown')})`,
  );
  const restsOn = premises.length > 0 ? [hanging('  ', `A pass rests on ${listNames(premises, 20)}.`, width)] : [];
  return [hanging(`${colours.bold(title)}: `, from, width), ...table(rows), ...restsOn].join('\n');
}

/** Every node has the same cases. What it cannot tell is an error, not a skip, so that no dashboard shows it green. */
export function checkJunit({ nodes, findings, result }: Assessment): string {
  const suites = nodes.map((node, index) => {
    const own = findings.filter((finding) => finding.node === index);
    const cases = Object.entries(QUESTIONS).map(([name, ids]: [string, readonly string[]]) => {
      // An unknown size leaves the pool unjudged, and a file that was not read leaves everything so.
      const bears = ({ id, needs }: Finding): boolean =>
        ids.includes(id) ||
        node.engine === null ||
        (id === 'missing' && !needs.includes('role') && needs.length > 0 && ids.includes('capacity'));
      const about = own.filter(bears);
      const said = (level: Finding['level']): string =>
        about.flatMap((each) => (each.level === level && !each.accepted ? each.message : [])).join(' ');
      return {
        name,
        failure: said('risk') || null,
        error: !said('risk') && said('unknown') ? `Cannot tell. ${said('unknown')}` : undefined,
        output:
          about
            .flatMap(({ id, accepted, message, remedies }) => [
              accepted ? `Accepted (${id}): ${message}` : message,
              ...remedies.map(describeRemedy),
            ])
            .join('\n') || 'Nothing found.',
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
