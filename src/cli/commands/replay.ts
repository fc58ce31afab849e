import { Command, Option } from 'commander';
import { plural } from '../../base/format';
import { LIMITS, PAGE_SIZES, TIME_UNITS, USUAL_PAGE_TOKENS } from '../../scenario/limits';
import { exposuresCsv, isHarmed } from '../../tools/replay/exposures';
import { checkSizes } from '../../tools/replay/replay';
import { INVENTED_TENANTS, readTraffic, type TrafficOptions } from '../../tools/replay/traffic';
import { EXIT } from '../exit';
import { readInput, withFileName } from '../files';
import { wholeNumber } from '../options';
import { formatReplay, replayJson } from '../output/replay';
import { guardOutputs, writeOutput } from '../outputs';
import { withProgress } from '../progress';
import { replayOnTwoThreads } from '../replay-threads';
import { printableJson, terminalWidth } from '../terminal';

interface ReplayOptions extends TrafficOptions {
  context: number;
  prefillPool: number;
  decodePool: number;
  pageTokens: string;
  json?: boolean;
  csv?: string;
}

const poolTokens = wholeNumber(LIMITS.minPoolTokens, LIMITS.realPoolTokens);

export const replayCommand = new Command('replay')
  .description('run a traffic trace through the buggy and the fixed engine, and say who would have been hit')
  .argument('<trace>', 'a Mooncake, Azure or Vidur trace, a CSV with a tenant column, or - for standard input')
  .requiredOption('--context <tokens>', 'the context window', wholeNumber(LIMITS.minPoolTokens, LIMITS.contextTokens))
  .requiredOption('--prefill-pool <tokens>', 'prefill’s KV pool', poolTokens)
  .requiredOption('--decode-pool <tokens>', 'decode’s KV pool', poolTokens)
  .addOption(
    new Option('--page-tokens <tokens>', 'slots in a page')
      .choices(PAGE_SIZES.map(String))
      .default(String(USUAL_PAGE_TOKENS)),
  )
  .option('--json', 'print the result as JSON')
  .option('--csv <file>', 'also write each exposed response and each request that it read')
  .addOption(new Option('--time-unit <unit>', 'for times that are plain numbers').choices(TIME_UNITS))
  .option(
    '--tenants <count>',
    'how many to invent if the trace names none',
    wholeNumber(1, 1_000_000),
    INVENTED_TENANTS,
  )
  .option('--seed <number>', 'for dealing out invented tenants', wholeNumber(0, LIMITS.seed), 1)
  .action(async (file: string, options: ReplayOptions) => {
    await guardOutputs([file], options);
    const sizes = checkSizes({
      contextTokens: options.context,
      prefillPoolTokens: options.prefillPool,
      decodePoolTokens: options.decodePool,
      pageTokens: Number(options.pageTokens),
    });
    const result = await withProgress('Replaying', async (progress) => {
      const traffic = await withFileName(file, async () =>
        readTraffic(await readInput(file, LIMITS.logBytes), options),
      );
      return replayOnTwoThreads(traffic, sizes, (fraction) =>
        progress(() => `${Math.floor(100 * fraction)}% of ${plural(traffic.requests.length, 'request')}`),
      );
    });
    console.log(options.json ? printableJson(replayJson(result)) : formatReplay(result, terminalWidth()));
    if (options.csv !== undefined) await writeOutput(options.csv, exposuresCsv(result));
    process.exitCode = isHarmed(result) ? EXIT.finding : EXIT.ok;
  });
