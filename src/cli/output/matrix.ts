import colours from 'picocolors';
import { required } from '../../base/required';
import { isHarm } from '../../protocol/verdicts';
import { COST_METHOD, describeCost } from '../../text/costs';
import { ARGUMENT_CAVEAT } from '../../tools/matrix/controls';
import { DEFENCES, type Defence, SGLANG_WRITE_UP } from '../../tools/matrix/defences';
import { FAMILIES, type Failure, failuresOf, MATRIX_CAVEAT } from '../../tools/matrix/failures';
import type { runControls } from '../../tools/matrix/matrix';
import { type Cell, cellOf, type MatrixRow, notesOn } from '../../tools/matrix/rows';
import { hanging, table } from '../terminal';

type Controls = Awaited<ReturnType<typeof runControls>>;

/** The output of `--json`. Programs read it, so a change needs its upgrade step in CHANGELOG.md. */
export function matrixJson(rows: MatrixRow[], controls: Controls) {
  return {
    version: 1,
    cells: rows.flatMap((row) => row.cells).map(({ scenario, defence, verdict }) => ({ scenario, defence, verdict })),
    costs: rows.map(({ defence, cost, undefended }) => ({ defence, ...cost, undefended })),
    controls,
    defences: DEFENCES.map(({ name, status, upstream, turnOn, since, publishedCost, caveat }) => ({
      defence: name,
      status,
      upstream,
      turnOn: turnOn ?? null,
      since: since ?? null,
      publishedCost: publishedCost ?? null,
      caveat: caveat ?? null,
    })),
  };
}

export function formatMatrix(rows: MatrixRow[], controls: Controls, width: number): string {
  const note = (text: string): string => colours.dim(hanging('', text, width));
  return [
    hanging(
      '',
      colours.bold('The verdict of the request that each failure would harm, with one defence added to its buggy lane'),
      width,
    ),
    ...FAMILIES.flatMap((family) => ['', ...verdictTable(rows, family), ...notesFor(family).map(note)]),
    note(`* Logged, and served all the same. ${MATRIX_CAVEAT}`),
    '',
    colours.bold('What can be turned on'),
    ...DEFENCES.flatMap((defence, index) => defenceLines(defence, required(rows[index + 1], 'row'), width)),
    note(`† Did not cover the incident's model. ${COST_METHOD} SGLang’s write-up is at ${SGLANG_WRITE_UP}.`),
    '',
    colours.bold('Would this have saved me?'),
    ...controls.map(({ control, basis, saved, evidence }) =>
      hanging(
        `${saved.padEnd(7)} `,
        `${control}${basis === 'argument' ? ' (an argument, not a run)' : ''}. ${colours.dim(evidence)}`,
        width,
      ),
    ),
    note(ARGUMENT_CAVEAT),
  ].join('\n');
}

/** Defences that change nothing in a family are left to its last line. */
function verdictTable(rows: MatrixRow[], family: Failure['family']): string[] {
  const scenarios = failuresOf(family).map(({ scenario }) => scenario);
  const halves = scenarios.map((scenario) => scenario.split(/-(?=[^-]*$)/));
  const paint = ({ verdict, logged }: Cell): string =>
    (isHarm(verdict) ? colours.red : colours.green)(verdict + (logged ? '*' : ''));
  const [undefended = [], ...defended] = rows.map((row) => [
    row.defence,
    ...scenarios.map((scenario) => paint(cellOf(row, scenario))),
  ]);
  return table([
    ['', ...halves.map(([first, second]) => (second ? `${first}-` : ''))],
    [colours.bold(family), ...halves.map((parts) => parts.at(-1) ?? '')],
    ...defended.filter((line) => line.slice(1).join() !== undefended.slice(1).join()),
    ['any other, or none', ...undefended.slice(1)],
  ]);
}

function notesFor(family: Failure['family']): string[] {
  const shown = failuresOf(family).map(({ scenario }) => scenario);
  return DEFENCES.flatMap(({ key, name }) =>
    notesOn(key).flatMap(({ scenarios, note }) => {
      const here = scenarios.filter((scenario) => shown.includes(scenario));
      return here.length > 0 ? `${name}, in ${here.join(', ')}: ${note}` : [];
    }),
  );
}

function defenceLines(defence: Defence, row: MatrixRow, width: number): string[] {
  const { name, status, missedTheModel, upstream, turnOn, since, publishedCost, caveat } = defence;
  const details = [
    turnOn && `Turn on: ${turnOn}.`,
    `Our cost: ${describeCost(row)}.${publishedCost ? ` Published: ${publishedCost}.` : ''}`,
    caveat && colours.dim(caveat),
  ];
  return [
    hanging(
      '',
      `${colours.bold(name)}: ${status}${since ? ` in ${since}` : ''}${missedTheModel ? ' †' : ''} (${upstream})`,
      width,
    ),
    ...details.flatMap((detail) => (detail ? [hanging('    ', detail, width)] : [])),
  ];
}
