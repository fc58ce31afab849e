import { Command } from 'commander';
import { printable } from '../../base/printable';
import type { ExploreOptions } from '../../node/contract';
import { exploreLane, SEARCH_RANGES } from '../../node/explore';
import { readingPolicy } from '../../node/policy';
import { withProgress } from '../../node/progress';
import { counterexampleScenario } from '../../tools/explore/save';
import { DEFAULT_SEARCH } from '../../tools/explore/search';
import { EXIT } from '../exit';
import { policyOption, weightsOption, wholeNumber } from '../options';
import { formatExploration } from '../output/explore';
import { guardOutputs, writeOutput } from '../outputs';
import { printableJson } from '../terminal';

const PAGES_ONLY = '(A run judges only what clients get, so it may pass.)';
const EXIT_CODES = { violation: EXIT.finding, exhausted: EXIT.ok, incomplete: EXIT.cannotTell };

export const exploreCommand = new Command('explore')
  .description('search every order of events in one lane for a bad read, a lost page, or a wrong or missing answer')
  .argument('<scenario>', 'a built-in name, a JSON file, or - for standard input')
  .option('--lane <name>', 'default: the first')
  .option('--json', 'print the result as JSON')
  .option('--save <file>', 'write the counterexample as a scenario')
  .option(
    '--holds-may-expire',
    'do not assume that a hold outlasts the writes in flight, or a lease its first heartbeat',
    false,
  )
  .option(
    '--reply-tokens <n>',
    'where the first pass cuts each reply; whole replies are searched wherever length could matter',
    wholeNumber(...SEARCH_RANGES.replyTokens),
    DEFAULT_SEARCH.replyTokens,
  )
  .option(
    '--max-states <n>',
    'where the search gives up',
    wholeNumber(...SEARCH_RANGES.maxStates),
    DEFAULT_SEARCH.maxStates,
  )
  .addOption(weightsOption())
  .addOption(policyOption())
  .action(async (scenario: string, flags: ExploreOptions & { json?: boolean; save?: string }) => {
    const options = await readingPolicy(flags);
    await guardOutputs([scenario, flags.policy ?? []].flat(), { counterexample: options.save });
    const { plan, lane, found, report } = await withProgress('Searching', (progress) =>
      exploreLane(scenario, options, progress),
    );
    console.log(options.json ? printableJson(report) : formatExploration(plan, lane, report));
    process.exitCode = EXIT_CODES[report.result];
    if (options.save === undefined) return;
    if (found)
      await writeOutput(
        options.save,
        `${printableJson(await counterexampleScenario(plan, lane, found, report.bounds))}\n`,
      );
    console.error(
      printable(
        found
          ? `Saved. Replay it with: kvlab run ${options.save}${/^page-|^request-kept/.test(found.kind) ? ` ${PAGES_ONLY}` : ''}`
          : 'There is no counterexample, so nothing was saved.',
      ),
    );
  });
