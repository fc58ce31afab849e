import { Command, InvalidArgumentError } from 'commander';
import type { RunResult } from '../../audit/results';
import { InputError } from '../../base/errors';
import { runnerFor } from '../../node/backends';
import { checkFiles, type Overrides } from '../../node/check';
import { withProgress } from '../../node/progress';
import { LIMITS } from '../../scenario/limits';
import { planScenario } from '../../scenario/plan';
import { FINDING_IDS } from '../../tools/check/assessment';
import { BACKENDS, MAX_TOKENS, NODE_ROLES, PATCHES } from '../../tools/check/facts';
import { checkJson } from '../../tools/check/json';
import type { Survey } from '../../tools/check/node';
import { parseVersion } from '../../tools/check/releases';
import { scenarioOf } from '../../tools/check/simulate';
import { describeAccepted } from '../../tools/check/wording';
import { EXIT } from '../exit';
import { repeated, wholeNumber } from '../options';
import { checkJunit, formatCheck } from '../output/check';
import { formatCheckReport } from '../output/check-report';
import { guardOutputs, writeOutput } from '../outputs';
import { printableJson, shellQuoted, terminalWidth } from '../terminal';

interface CheckOptions extends Overrides {
  json?: boolean;
  save?: string;
  report?: string;
  junit?: string;
}

const tokens = wholeNumber(LIMITS.minPoolTokens, MAX_TOKENS);
const EXITS = { ok: EXIT.ok, risk: EXIT.finding, unknown: EXIT.cannotTell };

const perFile = <Value>(parse: (text: string) => Value) => repeated((text) => (text === 'none' ? null : parse(text)));
const choose = (choices: readonly string[], text: string): string => {
  if (choices.includes(text)) return text;
  throw new InvalidArgumentError(`Use one of ${choices.join(', ')}.`);
};
const oneOf = (choices: readonly string[]) => perFile((text) => choose(choices, text));
const isOn = perFile((text) => choose(['on', 'off'], text) === 'on');

export const checkCommand = new Command('check')
  .description('read engine logs, endpoints or manifests, and say whether the deployment is exposed')
  .argument('<file...>', 'logs, /server_info, /metrics, manifests, launch scripts, a scenario, or - for standard input')
  .option('--json', 'print the result as JSON')
  .option('--report <file>', 'also write an HTML page for a security lead')
  .option('--junit <file>', 'also write JUnit XML')
  .option('--save <file>', 'also write a scenario that simulates this fleet')
  .option('--decode-pool <tokens>', 'decode’s pool, even if no file is a decode node’s', tokens)
  .option(
    '--accept <id>',
    'live with the unknowns that have this id; may be repeated',
    repeated((id) => choose(FINDING_IDS, id)),
  )
  .optionsGroup('What the files do not say. Give each once for all files, or once for each, with "none" to skip one:')
  .option('--role <role>', NODE_ROLES.join(', '), oneOf(NODE_ROLES))
  .option('--pool <tokens>', 'the KV pool', perFile(tokens))
  .option('--context <tokens>', 'the context window', perFile(tokens))
  .option('--engine-version <version>', 'SGLang’s version, such as 0.5.18', perFile(parseVersionFlag))
  .option('--patched <fix>', 'a backport: after-forward is #36988, at-admission #38935', oneOf(PATCHES))
  .option('--transfer-backend <name>', BACKENDS.join(', '), oneOf(BACKENDS))
  .option('--deferred-release <state>', 'deferred KV release: on or off', isOn)
  .option('--auto-truncate <state>', '--allow-auto-truncate: on or off', isOn)
  .action(async (files: string[], options: CheckOptions) => {
    const { save, report, junit } = options;
    await guardOutputs(files, { junit, report, fleet: save });
    const assessment = await withProgress('Reading', (progress) => checkFiles(files, options, progress));
    console.log(options.json ? printableJson(checkJson(assessment)) : formatCheck(assessment, terminalWidth()));
    if (junit !== undefined) await writeOutput(junit, checkJunit(assessment));
    if (report !== undefined) {
      const command = ['kvlab', ...process.argv.slice(2).map(shellQuoted)].join(' ');
      await writeOutput(report, formatCheckReport(assessment, await simulate(assessment), command));
    }
    if (save !== undefined)
      await writeOutput(
        save,
        `${printableJson(scenarioOf(assessment, { withNames: true, remark: describeAccepted(assessment) }))}\n`,
      );
    process.exitCode = EXITS[assessment.result];
  });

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

function parseVersionFlag(text: string): string {
  const version = parseVersion(text);
  if (!version) throw new InvalidArgumentError('Write it like 0.5.18.');
  return version;
}
