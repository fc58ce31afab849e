import colours from 'picocolors';
import { asCode, plural } from '../../base/format';
import { printable } from '../../base/printable';
import type { ExploreReport, PolicyCall } from '../../node/contract';
import type { Role } from '../../protocol/workers';
import { configOf } from '../../run/scenario';
import type { Lane, Plan } from '../../scenario/types';
import { describeLane, describePools } from '../../text/lanes';
import { PROPERTIES } from '../../tools/explore/properties';
import { describeReplies } from '../../tools/explore/search';
import { hanging, pad, terminalWidth } from '../terminal';

export function formatExploration(plan: Plan, lane: Lane, report: ExploreReport): string {
  const { bounds, counterexample, states } = report;
  const config = configOf(plan.scenario, lane);
  const pools = (role: Role): string => describePools(config, role, config.pageTokens);
  const width = terminalWidth();
  const item = (text: string): string => hanging('  - ', printable(text), width);
  const faults = plan.requests.flatMap(({ id, faults }) => faults.map(({ kind }) => `${kind} on ${id}`));
  const lines = [
    colours.bold(printable(`${plan.scenario.title}, lane ${lane.name}: ${describeLane(config, plan.requests)}`)),
    '',
  ];
  if (counterexample) {
    const names = counterexample.steps.map(({ name }) => printable(name));
    const nameWidth = Math.min(30, Math.max(...names.map((name) => name.length)));
    lines.push(
      hanging('', colours.red(`Violation: ${printable(counterexample.message)}`), width),
      `The shortest way there, found in ${plural(states, 'state')}:`,
      ...counterexample.steps.map(({ what }, index) =>
        hanging(`${String(index + 1).padStart(4)}  ${pad(names[index] ?? '', nameWidth)}  `, printable(what), width),
      ),
    );
    const { decidedBy } = counterexample;
    if (decidedBy) {
      lines.push(
        `The policy decided it at step ${decidedBy.step + 1}:`,
        hanging('  ', printable(describeCall(decidedBy)), width),
      );
      if (decidedBy.sameAs)
        lines.push('It had given the same key here:', hanging('  ', printable(describeCall(decidedBy.sameAs)), width));
    }
    if (report.capped)
      lines.push('The search then hit its cap, so it is incomplete: a cross-tenant read may lie beyond.');
  } else if (report.outOfBounds) {
    const finding = `Incomplete: no violation in all ${plural(states, 'state')}, but that proves nothing here. ${printable(report.outOfBounds)}`;
    lines.push(hanging('', colours.yellow(finding), width));
  } else if (report.capped) {
    lines.push(
      colours.yellow(
        `Incomplete: stopped at ${plural(states, 'state')} with no violation so far. This proves nothing about the rest.`,
      ),
    );
    lines.push('Use fewer requests or faults, or raise --max-states.');
  } else {
    lines.push(
      colours.green(`Exhausted: no violation in all ${plural(states, 'state')} within these bounds.`),
      '',
      'Checked',
      ...PROPERTIES.map(item),
    );
  }
  lines.push(
    '',
    'Bounds',
    item(`${plural(bounds.requests, 'request')}; pools of ${pools('prefill')} and ${pools('decode')} pages.`),
    item(describeReplies(report.result, bounds)),
    item(`Faults: ${faults.join(', ') || 'none'}.`),
    'Assumed',
    ...report.assumptions.map(item),
  );
  if (report.notAssumed) lines.push(hanging('Not assumed: ', printable(report.notAssumed), width));
  return lines.join('\n');
}

function describeCall({ decision, argument, answer }: PolicyCall): string {
  return `${decision}(${asCode(argument)}) → ${asCode(answer)}`;
}
