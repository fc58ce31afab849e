#!/usr/bin/env node
import { isMainThread } from 'node:worker_threads';
import { Command, CommanderError } from 'commander';
import { version } from '../../package.json';
import { describeProblem, InputError } from '../base/errors';
import { printable } from '../base/printable';
import { reasonFor } from '../node/files';
import { checkCommand } from './commands/check';
import { exploreCommand } from './commands/explore';
import { matrixCommand } from './commands/matrix';
import { openCommand } from './commands/open';
import { probeCommand } from './commands/probe';
import { replayCommand } from './commands/replay';
import { runCommand } from './commands/run';
import { scenariosCommand } from './commands/scenarios';
import { serveCommand } from './commands/serve';
import { EXIT } from './exit';
import { serveReplayThread } from './replay-threads';

const program = new Command('kvlab')
  .description('Simulate a cross-tenant KV cache leak beside its fix. Start with: kvlab run leak')
  .version(version)
  .addHelpText('after', '\nExit codes: 0 all is well, 1 a finding, 2 bad input, 3 it cannot tell.')
  .exitOverride();

for (const command of [
  runCommand,
  scenariosCommand,
  matrixCommand,
  exploreCommand,
  checkCommand,
  replayCommand,
  serveCommand,
  probeCommand,
  openCommand,
])
  program.addCommand(command.exitOverride());

// Left to Node, a failed write would exit with 1, which a script would take for a finding.
for (const stream of [process.stdout, process.stderr]) {
  stream.on('error', (error: NodeJS.ErrnoException) => {
    // A reader such as `head` may close the pipe early.
    if (error.code === 'EPIPE') return;
    if (stream === process.stdout) console.error(`kvlab: Cannot write the output: ${reasonFor(error)}.`);
    process.exit(EXIT.badInput);
  });
}

try {
  await (isMainThread ? program.parseAsync() : serveReplayThread());
} catch (error) {
  if (!isMainThread) throw error;
  process.exitCode = report(error);
}

function report(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.ok : EXIT.badInput;
  if (error instanceof InputError) {
    for (const problem of error.problems) console.error(`kvlab: ${printable(describeProblem(problem))}`);
    return EXIT.badInput;
  }
  // Node would exit with 1, which a script would take for a finding.
  console.error('kvlab: internal error. Please report it.\n', error);
  return EXIT.internalError;
}
