import { Command } from 'commander';
import colours from 'picocolors';
import { inputError } from '../../base/errors';
import { count, plural } from '../../base/format';
import { printable } from '../../base/printable';
import { ofRole } from '../../protocol/fleet';
import type { Role } from '../../protocol/workers';
import { configOf } from '../../run/scenario';
import { nameStep } from '../../run/schedule';
import { suggest } from '../../scenario/fields';
import type { Lane, Plan } from '../../scenario/types';
import { describeLane, describePools } from '../../text/lanes';
import { narrate } from '../../text/narration';
import { PROPERTIES } from '../../tools/explore/properties';
import { counterexampleScenario } from '../../tools/explore/save';
import {
  DEFAULT_SEARCH,
  type Exploration,
  explore,
  refuseTraffic,
  type SearchOptions,
} from '../../tools/explore/search';
import { EXIT } from '../exit';
import { loadPlan, type ModelOptions, weightsOption } from '../models/open';
import { wholeNumber } from '../options';
import { guardOutputs, writeOutput } from '../outputs';
import { withProgress } from '../progress';
import { hanging, pad, printableJson, terminalWidth } from '../terminal';

interface ExploreOptions extends SearchOptions, ModelOptions {
  lane?: string;
  json?: boolean;
  save?: string;
}

const EXIT_CODES = { violation: EXIT.finding, exhausted: EXIT.ok, incomplete: EXIT.cannotTell };

export const exploreCommand = new Command('explore')
  .description('search every order of events in one lane for a bad read, a lost page or a missing answer')
  .argument('<scenario>', 'a built-in name, a JSON file, or - for standard input')
  .option('--lane <name>', 'default: the first')
  .option('--json', 'print the result as JSON')
  .option('--save <file>', 'write the counterexample as a scenario')
  .option(
    '--holds-may-expire',
    'do not assume that a hold outlasts the writes in flight, or a lease its first heartbeat',
    false,
  )
  .option('--reply-tokens <n>', 'tokens after which each reply ends', wholeNumber(2, 64), DEFAULT_SEARCH.replyTokens)
  .option('--max-states <n>', 'where the search gives up', wholeNumber(1, 4_000_000), DEFAULT_SEARCH.maxStates)
  .addOption(weightsOption())
  .action(async (scenario: string, options: ExploreOptions) => {
    await guardOutputs([scenario], options);
    const plan = await withProgress('Reading', (progress) =>
      loadPlan(scenario, { ...options, backend: 'symbolic' }, progress),
    );
    refuseTraffic(plan.scenario);
    const lane = chooseLane(plan, options.lane);
    const exploration = await withProgress('Searching', (progress) => {
      const onProgress = (states: number): void =>
        progress(() => `${plural(states, 'state')}, of at most ${count(options.maxStates)}`);
      return explore(configOf(plan.scenario, lane), plan.requests, { ...options, onProgress });
    });
    const report = reportOf(plan, lane, exploration, options);
    console.log(options.json ? printableJson(report) : formatReport(plan, lane, report));
    process.exitCode = EXIT_CODES[exploration.result];
    if (options.save === undefined) return;
    const found = exploration.counterexample;
    if (found)
      await writeOutput(
        options.save,
        `${printableJson(await counterexampleScenario(plan, lane, found, options.replyTokens))}\n`,
      );
    console.error(
      printable(
        found
          ? `Saved. Replay it with: kvlab run ${options.save}`
          : 'There is no counterexample, so nothing was saved.',
      ),
    );
  });

function chooseLane({ scenario: { lanes } }: Plan, name = lanes[0]?.name ?? ''): Lane {
  const lane = lanes.find((candidate) => candidate.name === name);
  if (!lane)
    throw inputError(
      `names no lane. ${suggest(
        name,
        lanes.map((candidate) => candidate.name),
      )}`,
      '--lane',
    );
  return lane;
}

/** The output of `--json`. Programs depend on every field here. */
function reportOf(plan: Plan, lane: Lane, { counterexample, ...exploration }: Exploration, options: SearchOptions) {
  const config = configOf(plan.scenario, lane);
  const pagesOf = (role: Role): number[] => ofRole(config, role).map(({ poolPages }) => poolPages);
  return {
    version: 1,
    lane: lane.name,
    ...exploration,
    bounds: {
      requests: plan.requests.length,
      prefillPages: Math.max(...pagesOf('prefill')),
      decodePages: Math.max(...pagesOf('decode')),
      prefillWorkers: pagesOf('prefill').length,
      decodeWorkers: pagesOf('decode').length,
      replyTokens: options.replyTokens,
      maxStates: options.maxStates,
    },
    counterexample: counterexample && {
      kind: counterexample.kind,
      message: counterexample.message,
      steps: counterexample.steps.map(({ step, events }) => ({
        name: nameStep(step, plan.requests),
        what: narrate(plan.requests, events, true),
      })),
    },
  };
}

function formatReport(plan: Plan, lane: Lane, report: ReturnType<typeof reportOf>): string {
  const { bounds, counterexample, states } = report;
  const config = configOf(plan.scenario, lane);
  const pools = (role: Role): string => describePools(config, role, config.pageTokens);
  const width = terminalWidth();
  const item = (text: string): string => hanging('  - ', printable(text), width);
  const faults = plan.requests.flatMap(({ id, faults }) => faults.map(({ kind }) => `${kind} on ${id}`));
  const lines = [colours.bold(printable(`${plan.scenario.title}, lane ${lane.name}: ${describeLane(config)}`)), ''];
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
    if (report.capped)
      lines.push('The search then hit its cap, so it is incomplete: a cross-tenant read may lie beyond.');
  } else if (report.outOfBounds) {
    const finding = `Incomplete: no violation in all ${plural(states, 'state')}, but the bounds hide one. ${printable(report.outOfBounds)}`;
    lines.push(hanging('', colours.yellow(finding), width), 'Raise --reply-tokens.');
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
    item(
      `${plural(bounds.requests, 'request')}; pools of ${pools('prefill')} and ${pools('decode')} pages; replies of ${bounds.replyTokens} tokens.`,
    ),
    item(`Faults: ${faults.join(', ') || 'none'}.`),
    'Assumed',
    ...report.assumptions.map(item),
  );
  if (report.notAssumed) lines.push(hanging('Not assumed: ', printable(report.notAssumed), width));
  return lines.join('\n');
}
