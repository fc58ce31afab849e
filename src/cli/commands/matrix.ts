import { Command } from 'commander';
import colours from 'picocolors';
import { required } from '../../base/required';
import { isHarm } from '../../protocol/verdicts';
import { COST_HEADINGS, COST_METHOD, describeCost } from '../../text/costs';
import { DEFENCES, FAILURES, MATRIX_CAVEAT } from '../../tools/matrix/catalogue';
import { type Cell, type MatrixRow, wholeMatrix } from '../../tools/matrix/matrix';
import { runControls } from '../../tools/matrix/run-controls';
import { withProgress } from '../progress';
import { hanging, printableJson, table, terminalWidth } from '../terminal';

export const matrixCommand = new Command('matrix')
  .description('run each failure against each defence')
  .option('--json', 'print the result as JSON')
  .action(async ({ json }: { json?: boolean }) => {
    const [rows, controls] = await withProgress(
      'Running the matrix',
      async () => [await wholeMatrix(), await runControls()] as const,
    );
    if (json) {
      const cells = rows
        .flatMap((row) => row.cells)
        .map(({ scenario, defence, verdict }) => ({ scenario, defence, verdict }));
      console.log(
        printableJson({ version: 1, cells, costs: rows.map(({ defence, cost }) => ({ defence, ...cost })), controls }),
      );
      return;
    }
    const width = terminalWidth();
    const lines = [
      colours.bold('The verdict of the request that each failure would harm, with one defence added to its buggy lane'),
      ...verdictTable(rows),
      colours.dim(hanging('', `* Logged, and served all the same. ${MATRIX_CAVEAT}`, width)),
      '',
      ...costTable(rows),
      colours.dim(hanging('', `† did not cover the incident's model. ${COST_METHOD}`, width)),
      '',
      colours.bold('Would this have saved me?'),
      ...controls.map(({ control, saved, evidence }) =>
        hanging(`${saved.padEnd(7)} `, `${control}. ${colours.dim(evidence)}`, width),
      ),
    ];
    console.log(lines.join('\n'));
  });

function verdictTable(rows: MatrixRow[]): string[] {
  const halves = FAILURES.map(({ scenario }) => scenario.split(/-(?=[^-]*$)/));
  const paint = ({ verdict, logged }: Cell): string =>
    (isHarm(verdict) ? colours.red : colours.green)(verdict + (logged ? '*' : ''));
  return table([
    ['', ...halves.map(([first, second]) => (second ? `${first}-` : ''))],
    ['', ...halves.map((parts) => parts.at(-1) ?? '')],
    ...rows.map(({ defence, cells }) => [defence, ...cells.map(paint)]),
  ]);
}

function costTable([undefended, ...rows]: MatrixRow[]): string[] {
  return table([
    ['', 'Status', ...COST_HEADINGS, 'Upstream'].map(colours.bold),
    ...rows.map(({ defence, cost }, index) => {
      const { status, missedTheModel, upstream } = required(DEFENCES[index], 'defence');
      return [
        defence,
        status + (missedTheModel ? ' †' : ''),
        ...describeCost(cost, required(undefended, 'row').cost),
        upstream,
      ];
    }),
  ]);
}
