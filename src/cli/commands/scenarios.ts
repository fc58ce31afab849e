import { Command } from 'commander';
import colours from 'picocolors';
import { inputError } from '../../base/errors';
import { megabytes } from '../../base/format';
import { isTrained, USUAL_MODEL } from '../../protocol/models';
import { BUILT_INS } from '../../scenario/built-ins';
import { suggest } from '../../scenario/fields';
import { hanging, pad, printableJson, terminalWidth } from '../terminal';

export const scenariosCommand = new Command('scenarios')
  .description('list the built-in scenarios, or print one to start your own from')
  .argument('[name]', 'a built-in scenario')
  .action((name: string | undefined) => {
    if (name === undefined) {
      console.log(formatList());
      return;
    }
    const scenario = BUILT_INS.get(name);
    if (!scenario) throw inputError(`is not a built-in scenario. ${suggest(name, [...BUILT_INS.keys()])}`, name);
    console.log(printableJson(scenario));
  });

function formatList(): string {
  const indent = Math.max(...[...BUILT_INS.keys()].map((name) => name.length)) + 2;
  return [...BUILT_INS]
    .flatMap(([name, { title, description = '', source, model }]) => [
      pad(colours.bold(name), indent) +
        title +
        (isTrained(model) ? colours.dim(` (fetches ${megabytes(USUAL_MODEL.weightBytes)} once)`) : ''),
      hanging(' '.repeat(indent), colours.dim(source ? `${description} (${source})` : description), terminalWidth()),
    ])
    .join('\n');
}
