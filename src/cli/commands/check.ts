import { Command, InvalidArgumentError } from 'commander';
import type { RunResult } from '../../audit/results';
import { InputError, inputError } from '../../base/errors';
import { count, plural } from '../../base/format';
import { BUILT_INS } from '../../scenario/built-ins';
import { LIMITS } from '../../scenario/limits';
import { planScenario } from '../../scenario/plan';
import { BACKENDS, MAX_TOKENS, NODE_ROLES, PATCHES, type Reading, type Settings } from '../../tools/check/facts';
import { checkJson } from '../../tools/check/json';
import { assess } from '../../tools/check/judge/assess';
import { roleOf, type Survey, supply } from '../../tools/check/node';
import { readFile } from '../../tools/check/read/file';
import { readScenario } from '../../tools/check/read/scenario';
import { parseVersion } from '../../tools/check/releases';
import { scenarioOf } from '../../tools/check/simulate';
import { survey } from '../../tools/check/survey';
import { runnerFor } from '../backends';
import { EXIT } from '../exit';
import { chunksOf, loadScenario, withFileName } from '../files';
import { repeated, wholeNumber } from '../options';
import { formatCheck } from '../output/check';
import { checkJunit } from '../output/check-junit';
import { formatCheckReport } from '../output/check-report';
import { guardOutputs, writeOutput } from '../outputs';
import { withProgress } from '../progress';
import { printableJson, shellQuoted, terminalWidth } from '../terminal';

type PerFile<Value> = (Value | undefined)[];

interface CheckOptions {
  json?: boolean;
  save?: string;
  report?: string;
  junit?: string;
  role?: PerFile<Settings['role']>;
  pool?: PerFile<number>;
  context?: PerFile<number>;
  decodePool?: number;
  engineVersion?: PerFile<string>;
  patched?: PerFile<Settings['patch']>;
  transferBackend?: PerFile<Settings['transferBackend']>;
  deferredRelease?: PerFile<'on' | 'off'>;
  autoTruncate?: PerFile<'on' | 'off'>;
}

const tokens = wholeNumber(LIMITS.minPoolTokens, MAX_TOKENS);
const EXITS = { ok: EXIT.ok, risk: EXIT.finding, unknown: EXIT.cannotTell };
const STATES = ['on', 'off'];

const perFile = <Value>(parse: (text: string) => Value) =>
  repeated((text) => (text === 'none' ? undefined : parse(text)));
const oneOf = (choices: readonly string[]) =>
  perFile((text) => {
    if (choices.includes(text)) return text;
    throw new InvalidArgumentError(`Use one of ${choices.join(', ')}.`);
  });

export const checkCommand = new Command('check')
  .description('read engine logs, endpoints or manifests, and say whether the deployment is exposed')
  .argument('<file...>', 'logs, /server_info, /metrics, manifests, launch scripts, a scenario, or - for standard input')
  .option('--json', 'print the result as JSON')
  .option('--report <file>', 'also write an HTML page for a security lead')
  .option('--junit <file>', 'also write JUnit XML')
  .option('--save <file>', 'also write a scenario that simulates this fleet')
  .option('--decode-pool <tokens>', 'decode’s pool, even if no file is a decode node’s', tokens)
  .optionsGroup('What the files do not say. Give each once for all files, or once for each, with "none" to skip one:')
  .option('--role <role>', NODE_ROLES.join(', '), oneOf(NODE_ROLES))
  .option('--pool <tokens>', 'the KV pool', perFile(tokens))
  .option('--context <tokens>', 'the context window', perFile(tokens))
  .option('--engine-version <version>', 'SGLang’s version, such as 0.5.18', perFile(parseVersionFlag))
  .option('--patched <fix>', 'a backport: after-forward is #36988, at-admission #38935', oneOf(PATCHES))
  .option('--transfer-backend <name>', BACKENDS.join(', '), oneOf(BACKENDS))
  .option('--deferred-release <state>', 'deferred KV release: on or off', oneOf(STATES))
  .option('--auto-truncate <state>', '--allow-auto-truncate: on or off', oneOf(STATES))
  .action(async (files: string[], options: CheckOptions) => {
    const { decodePool, save, report, junit } = options;
    const told = files.map((_, index) => toldOf(options, index, files.length));
    await guardOutputs(files, options, readsAsInput);
    const readings: Reading[] = [];
    await withProgress('Reading', async (progress) => {
      for (const file of files) {
        progress(() => `file ${count(readings.length + 1)} of ${count(files.length)}`);
        readings.push(await read(file));
      }
    });
    const assessment = assess(withDecodePool(survey(readings, told), decodePool));
    console.log(options.json ? printableJson(checkJson(assessment)) : formatCheck(assessment, terminalWidth()));
    if (junit !== undefined) await writeOutput(junit, checkJunit(assessment));
    if (report !== undefined) {
      const command = ['kvlab', ...process.argv.slice(2).map(shellQuoted)].join(' ');
      await writeOutput(report, formatCheckReport(assessment, await simulate(assessment), command));
    }
    if (save !== undefined) await writeOutput(save, `${printableJson(scenarioOf(assessment, { withNames: true }))}\n`);
    process.exitCode = EXITS[assessment.result];
  });

async function read(file: string): Promise<Reading> {
  if (BUILT_INS.has(file)) return readScenario(file, await loadScenario(file));
  return withFileName(file, () => readFile(file, chunksOf(file, LIMITS.logBytes)));
}

async function readsAsInput(beginning: Uint8Array): Promise<boolean> {
  const { sightings = [] } = await readFile('', [beginning]).catch(() => ({}) as Partial<Reading>);
  return sightings.some(({ engine }) => engine === 'sglang' || engine === 'vllm');
}

function withDecodePool(found: Survey, poolTokens: number | undefined): Survey {
  const nodes = found.nodes.map((node) =>
    poolTokens && roleOf(node) === 'decode' ? supply(node, { poolTokens }) : node,
  );
  return { ...found, nodes, decodePoolTokens: poolTokens };
}

/** On the back end that holds no tokens, so that real sizes take seconds. */
async function simulate(found: Survey): Promise<RunResult | string> {
  try {
    return await withProgress('Simulating', (progress) =>
      runnerFor('symbolic')(planScenario(scenarioOf(found)), progress),
    );
  } catch (error) {
    if (error instanceof InputError) return error.message;
    throw error;
  }
}

function toldOf(options: CheckOptions, file: number, files: number): Partial<Settings> {
  const forFile = <Value>(flag: string, values: PerFile<Value> = []): Value | undefined => {
    if (values.length <= 1 || values.length === files) return values[values.length > 1 ? file : 0];
    throw inputError(
      `is given ${values.length} times for ${plural(files, 'file')}. Give it once, or once for each.`,
      flag,
    );
  };
  const isOn = (state: string | undefined): boolean | undefined => (state ? state === 'on' : undefined);
  return {
    role: forFile('--role', options.role),
    poolTokens: forFile('--pool', options.pool),
    contextTokens: forFile('--context', options.context),
    version: forFile('--engine-version', options.engineVersion),
    patch: forFile('--patched', options.patched),
    transferBackend: forFile('--transfer-backend', options.transferBackend),
    deferredRelease: isOn(forFile('--deferred-release', options.deferredRelease)),
    autoTruncate: isOn(forFile('--auto-truncate', options.autoTruncate)),
  };
}

function parseVersionFlag(text: string): string {
  const version = parseVersion(text);
  if (!version) throw new InvalidArgumentError('Write it like 0.5.18.');
  return version;
}
