import { basename, resolve } from 'node:path';
import { Command, Option } from 'commander';
import { wasCutShort } from '../../audit/report';
import { countFindings, isFinding, type RunResult } from '../../audit/results';
import { inputError } from '../../base/errors';
import { describeError } from '../../text/errors';
import { describeBackend } from '../../text/lanes';
import { describeCut, describeExpectation, explainVerdict } from '../../text/verdicts';
import { BACKEND_CHOICES, type BackendChoice, runOn } from '../backends';
import { EXIT } from '../exit';
import { loadPlan, refuseToOverwrite, writeOutput } from '../files';
import { formatJunit, type TestSuite } from '../junit';
import { formatReport } from '../output/report';
import { runJson } from '../output/run-json';
import { formatRun } from '../output/run-text';
import { withProgress } from '../progress';
import { printableJson, shellQuoted, terminalWidth } from '../terminal';

interface RunOptions {
  backend: BackendChoice;
  json?: boolean;
  junit?: string;
  report?: string;
}

export const runCommand = new Command('run')
  .description('run a scenario and print its lanes side by side')
  .argument('<scenario>', 'a built-in name, a JSON file, or - for standard input')
  .addOption(new Option('--backend <name>', 'where the pools live').choices(BACKEND_CHOICES).default('auto'))
  .option('--json', 'print the result as JSON')
  .option('--junit <file>', 'also write a JUnit XML report')
  .option('--report <file>', 'also write one printable HTML page for a review board')
  .action(async (scenario: string, options: RunOptions) => {
    const { junit, report } = options;
    for (const output of [junit, report]) await refuseToOverwrite(scenario, output);
    if (junit !== undefined && report !== undefined && resolve(junit) === resolve(report)) {
      throw inputError('is also the --junit file. Choose another name.', '--report');
    }
    const [plan, run] = await withProgress('Running', async (progress) => {
      const plan = await loadPlan(scenario);
      return [plan, await runOn(options.backend, plan, progress)] as const;
    });
    console.log(options.json ? printableJson(runJson(run)) : formatRun(run, terminalWidth()));
    if (junit !== undefined) await writeOutput(junit, formatJunit(run.title, suitesOf(run)));
    if (report !== undefined) {
      const backend = run.backend === 'symbolic' ? ' --backend symbolic' : '';
      await writeOutput(
        report,
        formatReport(
          run,
          plan,
          `kvlab run ${shellQuoted(scenario)}${backend} --report ${shellQuoted(basename(report))}`,
        ),
      );
    }
    process.exitCode = countFindings(run) > 0 ? EXIT.finding : EXIT.ok;
  });

function suitesOf(run: RunResult): TestSuite[] {
  return run.lanes.map((lane) => ({
    name: lane.name,
    properties: { backend: describeBackend(run), rejection: lane.config.rejection, digest: lane.digest },
    cases: lane.requests.map((request) => {
      const outcome = describeExpectation(request, run.backend);
      const evidence = `HTTP ${request.status ?? 'none'}, ${request.verdict}: ${explainVerdict(request)}${wasCutShort(request) ? `. ${describeCut(request)}` : ''}`;
      return {
        name: `${request.id}: ${outcome}`,
        failure: isFinding(request, run.backend) ? `${outcome} (${evidence})` : null,
        output: `${evidence}\n${request.error ? describeError(request.error) : request.pieces.join('')}`,
      };
    }),
  }));
}
