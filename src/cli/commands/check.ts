import { Command, InvalidArgumentError, Option } from 'commander';
import { inputError } from '../../base/errors';
import { count, plural } from '../../base/format';
import { BUILT_INS } from '../../scenario/built-ins';
import { LIMITS } from '../../scenario/limits';
import { assess } from '../../tools/check/findings';
import {
  combine,
  MAX_TOKENS,
  NODE_ROLES,
  PATCHES,
  parseVersion,
  type Reading,
  type Settings,
  supply,
} from '../../tools/check/node';
import { readDeployment, scenarioNodes } from '../../tools/check/read';
import { scenarioOf } from '../../tools/check/simulate';
import { EXIT } from '../exit';
import { loadScenario, readInput, withFileName } from '../files';
import { repeated, wholeNumber } from '../options';
import { checkJson, formatCheck } from '../output/check';
import { guardOutputs, writeOutput } from '../outputs';
import { withProgress } from '../progress';
import { printableJson, terminalWidth } from '../terminal';

interface CheckOptions {
  json?: boolean;
  role?: Settings['role'][];
  pool?: number[];
  context?: number;
  decodePool?: number;
  engineVersion?: string;
  patched?: Settings['patch'];
  deferredRelease?: 'on' | 'off';
  autoTruncate?: 'on' | 'off';
  save?: string;
}

const tokens = wholeNumber(LIMITS.minPoolTokens, MAX_TOKENS);
const EXITS = { ok: EXIT.ok, risk: EXIT.finding, unknown: EXIT.cannotTell };

export const checkCommand = new Command('check')
  .description('read engine logs or /server_info, and say whether the deployment is exposed')
  .argument('<file...>', 'SGLang or vLLM logs, /server_info or /v1/models JSON, a scenario, or - for standard input')
  .option('--json', 'print the result as JSON')
  .option('--save <file>', 'also write a scenario that simulates this deployment')
  .optionsGroup('To supply what the files do not say:')
  .option('--role <role>', `${NODE_ROLES.join(', ')}; once for all files, or once for each`, repeated(parseRole))
  .option('--pool <tokens>', 'the KV pool; once for all files, or once for each', repeated(tokens))
  .option('--context <tokens>', 'the context window', tokens)
  .option('--decode-pool <tokens>', 'decode’s pool, even if no file is a decode node’s', tokens)
  .option('--engine-version <version>', 'SGLang’s version, such as 0.5.18', parseVersionFlag)
  .addOption(new Option('--patched <fix>', 'a backport: after-forward is #36988, at-admission #38935').choices(PATCHES))
  .addOption(new Option('--deferred-release <state>', 'deferred KV release').choices(['on', 'off']))
  .addOption(new Option('--auto-truncate <state>', '--allow-auto-truncate').choices(['on', 'off']))
  .action(async (files: string[], options: CheckOptions) => {
    const readings: Reading[] = [];
    await withProgress('Reading', async (progress) => {
      for (const file of files) {
        progress(() => `file ${count(readings.length + 1)} of ${count(files.length)}`);
        await guardOutputs([file], options);
        readings.push(await read(file));
      }
    });
    const told = files.map((_, index) => toldOf(options, index, files.length));
    const nodes = combine(readings).map((node) => {
      if (node.engine === 'simulated') return node;
      const settings = told[files.indexOf(node.file)] ?? {};
      const isDecode = (node.facts.role?.value ?? settings.role) === 'decode';
      return supply(node, { ...settings, ...(isDecode && options.decodePool && { poolTokens: options.decodePool }) });
    });
    const assessment = assess(nodes, options.decodePool);
    console.log(options.json ? printableJson(checkJson(assessment)) : formatCheck(assessment, terminalWidth()));
    if (options.save !== undefined)
      await writeOutput(options.save, `${printableJson(scenarioOf(nodes, options.decodePool))}\n`);
    process.exitCode = EXITS[assessment.result];
  });

async function read(file: string): Promise<Reading> {
  if (BUILT_INS.has(file)) return { file, nodes: scenarioNodes(file, await loadScenario(file)), shared: {} };
  return withFileName(file, async () => readDeployment(file, await readInput(file, LIMITS.logBytes)));
}

function toldOf(options: CheckOptions, file: number, files: number): Partial<Settings> {
  const forFile = <Value>(flag: string, values: Value[] = []): Value | undefined => {
    if (values.length <= 1 || values.length === files) return values[file] ?? values[0];
    throw inputError(
      `is given ${values.length} times for ${plural(files, 'file')}. Give it once, or once for each.`,
      flag,
    );
  };
  return {
    role: forFile('--role', options.role),
    poolTokens: forFile('--pool', options.pool),
    contextTokens: options.context,
    version: options.engineVersion,
    patch: options.patched,
    deferredRelease: options.deferredRelease && options.deferredRelease === 'on',
    autoTruncate: options.autoTruncate && options.autoTruncate === 'on',
  };
}

function parseRole(text: string): Settings['role'] {
  const role = NODE_ROLES.find((name) => name === text);
  if (!role) throw new InvalidArgumentError(`Use one of ${NODE_ROLES.join(', ')}.`);
  return role;
}

function parseVersionFlag(text: string): string {
  const version = parseVersion(text);
  if (!version) throw new InvalidArgumentError('Write it like 0.5.18.');
  return version;
}
