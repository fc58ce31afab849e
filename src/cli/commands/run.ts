import { basename } from 'node:path';
import { Command, Option } from 'commander';
import { countFindings, isFinding, type RequestResult, type RunResult } from '../../audit/results';
import { inputError } from '../../base/errors';
import { BACKEND_CHOICES, type BackendChoice, runnerFor } from '../../node/backends';
import type { ModelOptions, PolicyOptions } from '../../node/contract';
import { loadPlan } from '../../node/models/open';
import { readingPolicy } from '../../node/policy';
import { withProgress } from '../../node/progress';
import { runLanes } from '../../node/run';
import { runJson } from '../../node/run-json';
import { describeError } from '../../text/errors';
import { describeBackend } from '../../text/lanes';
import { explainStuck } from '../../text/stuck';
import { describeCut, describeExpectation, explainVerdict } from '../../text/verdicts';
import { MOST_TRIALS, runTrials } from '../../tools/trials/trials';
import { EXIT } from '../exit';
import { formatJunit, type TestSuite } from '../junit';
import { modelOption, policyLaneOption, policyOption, weightsOption, wholeNumber } from '../options';
import { replyLines } from '../output/quotes';
import { formatReport } from '../output/report';
import { formatRun } from '../output/run-text';
import { countTrialFindings, formatTrials, trialsJson } from '../output/trials';
import { guardOutputs, writeOutput } from '../outputs';
import { printableJson, shellQuoted, terminalWidth } from '../terminal';

interface RunOptions extends ModelOptions, PolicyOptions {
  trials?: number;
  backend: BackendChoice;
  json?: boolean;
  junit?: string;
  report?: string;
}

export const runCommand = new Command('run')
  .description('run a scenario and print its lanes side by side')
  .argument('<scenario>', 'a built-in name, a JSON file, or - for standard input')
  .addOption(new Option('--backend <name>', 'where the pools live').choices(BACKEND_CHOICES).default('auto'))
  .addOption(modelOption())
  .addOption(weightsOption())
  .addOption(policyOption())
  .addOption(policyLaneOption())
  .addOption(
    new Option(
      '--trials <n>',
      'run it with this many other draws of chat traffic, and count the last request’s replies',
    )
      .argParser(wholeNumber(1, MOST_TRIALS))
      .conflicts(['junit', 'report']),
  )
  .option('--json', 'print the result as JSON')
  .option('--junit <file>', 'also write a JUnit XML report')
  .option('--report <file>', 'also write one printable HTML page for a review board')
  .action(async (scenario: string, flags: RunOptions) => {
    const options = await readingPolicy(flags);
    const { junit, report, trials } = options;
    if (trials !== undefined) return tally(scenario, trials, options);
    await guardOutputs([scenario, flags.policy ?? []].flat(), { junit, report });
    const { plan, run } = await withProgress('Running', (progress) => runLanes(scenario, options, progress));
    console.log(options.json ? printableJson(runJson(run)) : formatRun(run, terminalWidth()));
    if (junit !== undefined) await writeOutput(junit, formatJunit(run.title, suitesOf(run)));
    if (report !== undefined) {
      const repeated = {
        backend: run.backend === 'symbolic' ? run.backend : undefined,
        model: options.model,
        weights: options.weights,
        policy: flags.policy,
        lane: flags.lane,
      };
      const given = Object.entries(repeated).map(([name, value]) =>
        value === undefined ? '' : ` --${name} ${shellQuoted(value)}`,
      );
      await writeOutput(
        report,
        formatReport(
          run,
          plan,
          `kvlab run ${shellQuoted(scenario)}${given.join('')} --report ${shellQuoted(basename(report))}`,
        ),
      );
    }
    process.exitCode = countFindings(run) > 0 ? EXIT.finding : EXIT.ok;
  });

async function tally(scenario: string, trials: number, options: RunOptions): Promise<void> {
  if (options.backend === 'symbolic')
    throw inputError('needs tokens, which the symbolic back end does not compute.', '--trials');
  const run = runnerFor(options.backend);
  const counted = await withProgress('Running', async (progress) =>
    runTrials(await loadPlan(scenario, options, progress), trials, (plan, trial) =>
      run(plan, (describe) => progress(() => `trial ${trial + 1} of ${trials}, ${describe()}`)),
    ),
  );
  console.log(options.json ? printableJson(trialsJson(counted)) : formatTrials(counted, terminalWidth()));
  process.exitCode = countTrialFindings(counted) > 0 ? EXIT.finding : EXIT.ok;
}

function saidTo(request: RequestResult): string {
  if (request.quotes.length > 0) return replyLines(request, Number.POSITIVE_INFINITY).join('\n');
  return request.error ? describeError(request.error) : request.pieces.join('');
}

function suitesOf(run: RunResult): TestSuite[] {
  return run.lanes.map((lane) => ({
    name: lane.name,
    className: `${run.title}.${lane.name}`,
    properties: {
      model: run.model,
      backend: describeBackend(run),
      rejection: lane.config.rejection,
      digest: lane.digest,
    },
    cases: lane.requests.map((request) => {
      const outcome = describeExpectation(request, run.backend);
      const more = explainStuck(request, lane)?.message ?? describeCut(request);
      const evidence = `HTTP ${request.status ?? 'none'}, ${request.verdict}: ${explainVerdict(request)}${more ? `. ${more}` : ''}`;
      return {
        name: request.id,
        failure: isFinding(request, run.backend) ? `${outcome} (${evidence})` : null,
        output: `${outcome}\n${evidence}\n${saidTo(request)}`,
      };
    }),
  }));
}
