import { Command } from 'commander';
import { withProgress } from '../../node/progress';
import { runControls, wholeMatrix } from '../../tools/matrix/matrix';
import { formatMatrix, matrixJson } from '../output/matrix';
import { printableJson, terminalWidth } from '../terminal';

export const matrixCommand = new Command('matrix')
  .description('run each failure against each defence')
  .option('--json', 'print the result as JSON')
  .action(async ({ json }: { json?: boolean }) => {
    const [rows, controls] = await withProgress(
      'Running the matrix',
      async () => [await wholeMatrix(), await runControls()] as const,
    );
    console.log(json ? printableJson(matrixJson(rows, controls)) : formatMatrix(rows, controls, terminalWidth()));
  });
