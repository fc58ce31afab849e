import { randomInt } from 'node:crypto';
import { Command } from 'commander';
import { inputError } from '../../base/errors';
import { LIMITS } from '../../scenario/limits';
import { REQUEST_BUDGET } from '../../tools/probe/client';
import type { Account } from '../../tools/probe/markers';
import type { ProbeOptions } from '../../tools/probe/probe';
import { probe } from '../../tools/probe/probe';
import { CONFIRM_FLAG, checkTarget } from '../../tools/probe/target';
import { EXIT } from '../exit';
import { writeOutput } from '../files';
import { wholeNumber } from '../options';
import { formatProbe, probeJson, probeJunit } from '../output/probe';
import { withProgress } from '../progress';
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
  timeout: number;
}

const EXITS = { pass: EXIT.ok, fail: EXIT.finding, inconclusive: EXIT.cannotTell };
/** Node's fetch gives up on its own after this long. */
const MAX_TIMEOUT_SECONDS = 300;
const poolTokens = wholeNumber(LIMITS.minPoolTokens, LIMITS.realPoolTokens);

export const probeCommand = new Command('probe')
  .description('run the marker regression test against a test deployment that you operate')
  .requiredOption('--url <url>', 'its OpenAI-compatible endpoint')
  .option(CONFIRM_FLAG, 'needed for any address but loopback')
  .option('--json', 'print the result as JSON')
  .option('--junit <file>', 'also write a JUnit XML report')
  .option('--model <name>', 'default: the first in /v1/models')
  .option('--context <tokens>', 'default: from the server', wholeNumber(LIMITS.minPoolTokens, LIMITS.contextTokens))
  .option('--prefill-pool <tokens>', 'default: from the server', poolTokens)
  .option('--decode-pool <tokens>', 'default: from the server, or else assumed', poolTokens)
  .option('--seed <number>', 'for the markers; default: a fresh one, which is printed', wholeNumber(0, LIMITS.seed))
  .option('--timeout <seconds>', 'for each request', wholeNumber(1, MAX_TIMEOUT_SECONDS), MAX_TIMEOUT_SECONDS)
  .addHelpText(
    'after',
    `\nKVLAB_KEY_A and KVLAB_KEY_B hold two tenants’ API keys. It sends at most ${REQUEST_BUDGET} requests.\nExit codes: 0 pass, 1 fail, 2 bad input, 3 inconclusive.`,
  )
  .action(async (flags: ProbeFlags) => {
    const url = checkTarget(flags.url, flags.iOperateThisServer ?? false);
    const keys = { A: keyOf('A'), B: keyOf('B') };
    if (keys.A === keys.B)
      throw inputError('KVLAB_KEY_A and KVLAB_KEY_B are the same. They must belong to two tenants.');
    const options: ProbeOptions = {
      url,
      keys,
      model: flags.model,
      seed: flags.seed ?? randomInt(LIMITS.seed),
      timeoutMs: 1000 * flags.timeout,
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

function keyOf(tenant: Account): string {
  const name = `KVLAB_KEY_${tenant}`;
  const key = process.env[name]?.trim();
  if (!key) throw inputError(`is not set. Set it to tenant ${tenant}’s API key; for kvlab serve, any name.`, name);
  if (!/^[ -~]+$/.test(key)) throw inputError('has a character that cannot go in an HTTP header.', name);
  return key;
}
