import { Command } from 'commander';
import { printable } from '../../base/printable';
import type { ServeOptions } from '../../node/contract';
import { MAX_PORT } from '../../node/listen';
import { readingPolicy } from '../../node/policy';
import { withProgress } from '../../node/progress';
import { MAX_SPEED, serveLanes } from '../../node/serve';
import { modelOption, policyLaneOption, policyOption, weightsOption, wholeNumber } from '../options';
import { introduction, logLine } from '../output/serve';

const USUAL_PORT = 4690;

export const serveCommand = new Command('serve')
  .description('serve each lane as an OpenAI-compatible endpoint on loopback')
  .argument('[scenario]', 'a built-in name or a JSON file', 'leak')
  .option(
    '--port <number>',
    'the first lane’s port; 0 gives each lane any free one',
    wholeNumber(0, MAX_PORT),
    USUAL_PORT,
  )
  .option('--speed <factor>', 'run this many times faster than the simulated clock', wholeNumber(1, MAX_SPEED), 1)
  .addOption(modelOption())
  .addOption(weightsOption())
  .addOption(policyOption())
  .addOption(policyLaneOption())
  .option('--quiet', 'do not log each request')
  .option('--json', 'print the addresses as one line of JSON once they answer, and log to standard error')
  .action(async (scenario: string, flags: ServeOptions & { quiet?: boolean; json?: boolean }) => {
    const options = await readingPolicy(flags);
    const log = options.json ? console.error : console.log;
    const { plan, unsent, served, failure } = await withProgress('Warming up', (progress) =>
      serveLanes(scenario, options, progress, options.quiet ? undefined : (...ended) => log(logLine(...ended))),
    );
    console.log(
      options.json
        ? printable(JSON.stringify({ version: 1, lanes: served.lanes }))
        : introduction(plan, served, unsent),
    );
    const error = await failure;
    await served.close();
    throw error;
  });
