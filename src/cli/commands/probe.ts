import { randomInt } from 'node:crypto';
import { Command } from 'commander';
import { inputError } from '../../base/errors';
import { chunksOf, withFileName } from '../../node/files';
import { withProgress } from '../../node/progress';
import { LIMITS } from '../../scenario/limits';
import { settingsOf } from '../../tools/check/facts';
import { readFile } from '../../tools/check/read/file';
import { survey } from '../../tools/check/survey';
import { CONFIRM_FLAG, checkTarget, REQUEST_BUDGET } from '../../tools/probe/http';
import type { Tenant } from '../../tools/probe/markers';
import type { ProbeOptions } from '../../tools/probe/probe';
import { LONGEST_TIMEOUT_SECONDS, probe } from '../../tools/probe/probe';
import { REPLY_TOKENS } from '../../tools/probe/prober';
import { isSized, type WorkerSettings } from '../../tools/probe/sizes';
import { EXIT } from '../exit';
import { jsonObject, wholeNumber } from '../options';
import { formatProbe, probeJson, probeJunit } from '../output/probe';
import { guardOutputs, writeOutput } from '../outputs';
import { printableJson, terminalWidth } from '../terminal';

interface ProbeFlags {
  url: string;
  iOperateThisServer?: boolean;
  json?: boolean;
  junit?: string;
  model?: string;
  context?: number;
  prefillPool?: number;
  decodePool?: number;
  seed?: number;
  timeout?: number;
  sizes?: string[];
  maxTokens?: number;
  extraBody?: Record<string, unknown>;
}

const EXITS = { pass: EXIT.ok, fail: EXIT.finding, inconclusive: EXIT.cannotTell };
const poolTokens = wholeNumber(LIMITS.minPoolTokens, LIMITS.realPoolTokens);

export const probeCommand = new Command('probe')
  .description('run the marker regression test against a test deployment that you operate')
  .requiredOption('--url <url>', 'its OpenAI-compatible endpoint')
  .option(CONFIRM_FLAG, 'needed for any address but loopback')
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
    `\nKVLAB_KEY_A holds the API key, if there is one, and KVLAB_KEY_B any second tenant’s. It sends at most ${REQUEST_BUDGET} requests.\nExit codes: 0 pass, 1 fail, 2 bad input, 3 inconclusive.`,
  )
  .action(async (flags: ProbeFlags) => {
    const url = checkTarget(flags.url, flags.iOperateThisServer ?? false);
    const keys = { A: keyOf('A') ?? keyOf('B'), B: keyOf('B') ?? keyOf('A') };
    await guardOutputs(flags.sizes ?? [], { junit: flags.junit });
    const options: ProbeOptions = {
      url,
      keys,
      model: flags.model,
      seed: flags.seed ?? randomInt(LIMITS.seed),
      timeoutMs: flags.timeout && 1000 * flags.timeout,
      maxTokens: flags.maxTokens,
      extraBody: flags.extraBody,
      workers: await workersIn(flags.sizes ?? []),
      sizes: { contextTokens: flags.context, prefillPoolTokens: flags.prefillPool, decodePoolTokens: flags.decodePool },
    };
    const result = await withProgress('Probing', (progress) => {
      const onStart = (check: string): void =>
        flags.json || process.stderr.isTTY ? progress(() => check) : console.error(`Running ${check}…`);
      return probe({ ...options, onStart });
    });
    console.log(flags.json ? printableJson(probeJson(result)) : formatProbe(result, terminalWidth()));
    if (flags.junit !== undefined) await writeOutput(flags.junit, probeJunit(result));
    process.exitCode = EXITS[result.outcome];
  });

function keyOf(tenant: Tenant): string | undefined {
  const name = `KVLAB_KEY_${tenant}`;
  const key = process.env[name]?.trim();
  if (!key) return undefined;
  if (!/^[ -~]+$/.test(key)) throw inputError('has a character that cannot go in an HTTP header.', name);
  return key;
}

async function workersIn(files: readonly string[]): Promise<WorkerSettings[]> {
  const workers: WorkerSettings[] = [];
  for (const file of files) {
    const reading = await withFileName(file, () => readFile(file, chunksOf(file, LIMITS.logBytes)));
    const sized = survey([reading]).nodes.map(settingsOf).filter(isSized);
    const placed = sized.filter(({ role }) => role === 'prefill' || role === 'decode');
    if (placed.length === 0) {
      const lack = sized.length > 0 ? 'does not say whether its worker is prefill or decode' : 'gives no worker’s pool';
      throw inputError(`${lack}. Save a worker’s /server_info, or use --prefill-pool and --decode-pool.`, file);
    }
    workers.push(...placed);
  }
  return workers;
}
