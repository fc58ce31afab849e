import { readFile } from 'node:fs/promises';
import { Command, InvalidArgumentError, Option } from 'commander';
import { inputError, underField } from '../../base/errors';
import { count, listNames, plural } from '../../base/format';
import { printable } from '../../base/printable';
import { decodeText } from '../../base/text';
import { blobAt, loadScenario, readInput, reasonFor } from '../../node/files';
import { withProgress } from '../../node/progress';
import { checkFileSize } from '../../scenario/json';
import { LIMITS, PAGE_SIZES, TIME_UNITS, USUAL_PAGE_TOKENS } from '../../scenario/limits';
import { conclude } from '../../tools/replay/conclusion';
import { csvLines } from '../../tools/replay/csv';
import { checkPools, fleetOf, type ReplayFleet } from '../../tools/replay/fleet';
import {
  CACHED_CHOICES,
  type Choices,
  DATE_ORDERS,
  DECIMAL_MARKS,
  FIELDS,
  INVENTED_TENANTS,
  parseRate,
  RATES,
} from '../../tools/replay/read/choices';
import type { TraceFile } from '../../tools/replay/read/rows';
import { readTraffic } from '../../tools/replay/read/traffic';
import { checkPair } from '../../tools/replay/replay';
import { EXIT } from '../exit';
import { wholeNumber } from '../options';
import { formatReplay, replayJson } from '../output/replay';
import { guardOutputs, writeOutput } from '../outputs';
import { replayOnTwoThreads } from '../replay-threads';
import { printableJson, terminalWidth } from '../terminal';

interface ReplayOptions extends Omit<Choices, 'columns'> {
  fleet?: string;
  context?: number;
  prefillPool?: number;
  decodePool?: number;
  pageTokens?: string;
  column?: Choices['columns'];
  json?: boolean;
  csv?: string;
  garbled?: boolean;
}

const EXITS = { harm: EXIT.finding, 'cannot-tell': EXIT.cannotTell, clear: EXIT.ok };
const poolTokens = wholeNumber(LIMITS.minPoolTokens, LIMITS.realPoolTokens);
const choice = (flags: string, help: string, values: readonly string[]): Option =>
  new Option(flags, help).choices(values);

export const replayCommand = new Command('replay')
  .description('run traffic through the buggy and the fixed engine, and say who would have been hit')
  .argument('<traces...>', 'CSV or JSON with a row for each request, read as one trace; - is standard input')
  .optionsGroup('The deployment:')
  .option('--fleet <file>', 'every worker, from check --save; the sizes below then change it')
  .option('--context <tokens>', 'the context window', wholeNumber(LIMITS.minPoolTokens, LIMITS.contextTokens))
  .option('--prefill-pool <tokens>', 'prefill’s KV pool', poolTokens)
  .option('--decode-pool <tokens>', 'decode’s KV pool', poolTokens)
  .addOption(
    choice('--page-tokens <tokens>', `slots in a page, by default ${USUAL_PAGE_TOKENS}`, PAGE_SIZES.map(String)),
  )
  .optionsGroup('Reading the trace:')
  .option('--column <field=path>', `a column, a dotted path or a sum a+b, for each of ${FIELDS.join(', ')}`, column)
  .option('--rate <number>', 'requests a second, in place of the trace’s times', rate)
  .addOption(choice('--time-unit <unit>', 'for times that are plain numbers', TIME_UNITS))
  .addOption(choice('--cached <where>', 'whether the prompt’s column counts cached tokens', CACHED_CHOICES))
  .addOption(choice('--decimal <mark>', 'what decimals follow', DECIMAL_MARKS))
  .addOption(choice('--dates <order>', 'for dates such as 01/02/2026', DATE_ORDERS))
  .option('--encoding <label>', 'such as shift_jis, where it is not UTF-8, UTF-16 or windows-1252', encoding)
  .option(
    '--tenants <count>',
    'how many to invent if the trace names none',
    wholeNumber(1, 1_000_000),
    INVENTED_TENANTS,
  )
  .option('--seed <number>', 'for dealing out invented tenants', wholeNumber(0, LIMITS.seed), 1)
  .optionsGroup('Output:')
  .option('--json', 'print the result as JSON')
  .option('--csv <file>', 'also write each exposed response and each request that it read')
  .option('--garbled', 'list garbled responses in the CSV too')
  .action(async (files: string[], options: ReplayOptions) => {
    const choices = { ...options, columns: options.column };
    const inputs = options.fleet === undefined ? files : [...files, options.fleet];
    const twice = inputs.find((file, index) => inputs.indexOf(file) !== index);
    if (twice !== undefined) throw inputError('is given twice.', twice);
    if (options.garbled && options.csv === undefined) throw inputError('needs --csv FILE.', '--garbled');
    await guardOutputs(inputs, { csv: options.csv });
    const fleet = await fleetFrom(options);
    const replay = await withProgress('Replaying', async (progress) => {
      const traffic = await readTraffic(files.map(traceAt), choices);
      return replayOnTwoThreads(traffic, fleet, (fraction) =>
        progress(() => `${Math.floor(100 * fraction)}% of ${plural(traffic.requests.length, 'request')}`),
      );
    });
    const conclusion = conclude(replay);
    if (options.json) {
      // The JSON is the same however the traffic was laid out, so how it was read goes beside it.
      console.error([...conclusion.readings, ...conclusion.caveats].map(printable).join('\n'));
      console.log(printableJson(replayJson(replay, conclusion)));
    } else console.log(formatReplay(replay, conclusion, terminalWidth()));
    if (options.csv !== undefined) await writeOutput(options.csv, csvLines(replay, options.garbled));
    process.exitCode = EXITS[conclusion.result];
  });

async function fleetFrom({ fleet, context, prefillPool, decodePool, pageTokens }: ReplayOptions): Promise<ReplayFleet> {
  const sizes = {
    contextTokens: context,
    prefillPoolTokens: prefillPool,
    decodePoolTokens: decodePool,
    pageTokens: pageTokens === undefined ? undefined : Number(pageTokens),
  };
  if (fleet !== undefined) {
    const scenario = await loadScenario(fleet);
    return underField(fleet, () => checkPools(fleetOf(scenario, sizes)));
  }
  const needed = { '--context': context, '--prefill-pool': prefillPool, '--decode-pool': decodePool };
  const missing = Object.entries(needed).flatMap(([flag, tokens]) => (tokens === undefined ? flag : []));
  if (missing.length > 0) throw inputError(`Give ${listNames(missing)}, or --fleet FILE from kvlab check --save.`);
  return checkPair({ ...sizes, pageTokens: sizes.pageTokens ?? USUAL_PAGE_TOKENS });
}

function column(text: string, earlier: Choices['columns'] = {}): Choices['columns'] {
  const [, name, path = ''] = text.match(/^([^=]*)=(.*)$/s) ?? [];
  const field = FIELDS.find((each) => each === name?.trim().toLowerCase());
  if (!field) throw new InvalidArgumentError(`Use FIELD=PATH, where FIELD is one of ${FIELDS.join(', ')}.`);
  if (field in earlier) throw new InvalidArgumentError(`The ${field} has a column already. Write a sum as a+b.`);
  return { ...earlier, [field]: path.trim() };
}

function rate(text: string): number {
  const value = parseRate(text);
  if (value === undefined) throw new InvalidArgumentError(`Use a number from ${RATES.least} to ${count(RATES.most)}.`);
  return value;
}

function encoding(label: string): string {
  try {
    decodeText(new Uint8Array(), label);
    return label;
  } catch {
    throw new InvalidArgumentError('Use a label such as utf-8, utf-16le, windows-1252 or shift_jis.');
  }
}

function traceAt(path: string): TraceFile {
  return { name: path, bytes: () => bytesAt(path) };
}

/** A file of known size is read in one piece, as joining a stream's chunks takes twice the memory. */
async function bytesAt(path: string): Promise<Uint8Array> {
  const size = path === '-' ? undefined : (await blobAt(path).catch(() => undefined))?.size;
  if (!size) return readInput(path, LIMITS.logBytes);
  checkFileSize(size, LIMITS.logBytes);
  return readFile(path).catch((error) => {
    throw inputError(`Cannot read it: ${reasonFor(error)}.`);
  });
}
