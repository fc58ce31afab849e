import { Command, InvalidArgumentError } from 'commander';
import { count } from '../../base/format';
import { splitList } from '../../base/text';
import { type ProbeSettings, probeServer } from '../../node/probe';
import { withProgress } from '../../node/progress';
import { LIMITS } from '../../scenario/limits';
import { CONFIRM_FLAG, REQUEST_BUDGET } from '../../tools/probe/http';
import { CHOOSABLE_CHECKS, type ChoosableCheck, LONGEST_TIMEOUT_SECONDS } from '../../tools/probe/probe';
import { REPLY_TOKENS } from '../../tools/probe/prober';
import { EXIT } from '../exit';
import { jsonObject, wholeNumber } from '../options';
import { formatProbe, probeJunit } from '../output/probe';
import { guardOutputs, writeOutput } from '../outputs';
import { printableJson, terminalWidth } from '../terminal';

const EXITS = { pass: EXIT.ok, fail: EXIT.finding, inconclusive: EXIT.cannotTell };
const poolTokens = wholeNumber(LIMITS.minPoolTokens, LIMITS.realPoolTokens);

export const probeCommand = new Command('probe')
  .description('run the regression test for leaks against a test deployment that you operate')
  .requiredOption('--url <url>', 'its OpenAI-compatible endpoint')
  .option(CONFIRM_FLAG, 'needed for any address but loopback')
  .option('--checks <list>', `run only some of ${CHOOSABLE_CHECKS.join(', ')}`, checkNames)
  .option('--json', 'print the result as JSON')
  .option('--junit <file>', 'also write a JUnit XML report')
  .option('--model <name>', 'default: the first in /v1/models')
  .option('--sizes <files...>', 'each worker’s saved /server_info or start-up log')
  .option('--context <tokens>', 'default: from the server', wholeNumber(LIMITS.minPoolTokens, LIMITS.contextTokens))
  .option('--prefill-pool <tokens>', 'default: from the server', poolTokens)
  .option('--decode-pool <tokens>', 'default: from the server, or else assumed', poolTokens)
  .option('--seed <number>', 'for the markers; default: a fresh one, which is printed', wholeNumber(0, LIMITS.seed))
  .option(
    '--max-tokens <n>',
    `the longest reply; default: ${REPLY_TOKENS.usual}, or ${REPLY_TOKENS.reasoning} for a model that reasons`,
    wholeNumber(1, LIMITS.outputTokens),
  )
  .option('--extra-body <json>', 'more fields for each request, as one JSON object', jsonObject)
  .option(
    '--timeout <seconds>',
    `for each request; default: ${LONGEST_TIMEOUT_SECONDS}, and less for one over the limit`,
    wholeNumber(1, LONGEST_TIMEOUT_SECONDS),
  )
  .addHelpText(
    'after',
    `\nKVLAB_KEY_A holds the API key, if there is one, and KVLAB_KEY_B any second tenant’s, which the cache check needs.\nIt sends at most ${count(REQUEST_BUDGET)} requests.\nExit codes: 0 pass, 1 fail, 2 bad input, 3 inconclusive.`,
  )
  .action(async (flags: ProbeSettings & { json?: boolean; junit?: string }) => {
    await guardOutputs(flags.sizes ?? [], { junit: flags.junit });
    const report = await withProgress('Probing', (progress) =>
      probeServer(flags, (check) =>
        flags.json || process.stderr.isTTY ? progress(() => check) : console.error(`Running ${check}…`),
      ),
    );
    console.log(flags.json ? printableJson(report) : formatProbe(report, terminalWidth()));
    if (flags.junit !== undefined) await writeOutput(flags.junit, probeJunit(report));
    process.exitCode = EXITS[report.result];
  });

function checkNames(text: string, earlier: ChoosableCheck[] = []): ChoosableCheck[] {
  const names = splitList(text).map((name) => CHOOSABLE_CHECKS.find((known) => known === name));
  if (names.length > 0 && names.every((name) => name !== undefined)) return [...earlier, ...names];
  throw new InvalidArgumentError(`Use one or more of ${CHOOSABLE_CHECKS.join(', ')}, with commas between them.`);
}
