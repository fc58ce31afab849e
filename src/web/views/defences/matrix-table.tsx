import type { ComponentChildren, JSX } from 'preact';
import { required } from '../../../base/required';
import { isHarm } from '../../../protocol/verdicts';
import { BUILT_INS } from '../../../scenario/built-ins';
import type { ScenarioFile } from '../../../scenario/types';
import { withAndWithout } from '../../../tools/matrix/combine';
import { DEFENCES, type Defence } from '../../../tools/matrix/defences';
import { FAMILIES, failuresOf } from '../../../tools/matrix/failures';
import { type Cell, cellOf, type MatrixRow } from '../../../tools/matrix/rows';

interface MatrixProps {
  /** With no defence, then with each alone. */
  rows: MatrixRow[];
  chosen: Defence[];
  /** With all the chosen ones, once it has run. */
  combined: MatrixRow | undefined;
  onToggle(defence: Defence): void;
  onOpen(scenario: ScenarioFile): void;
}

const COLUMNS = FAMILIES.flatMap((family) =>
  failuresOf(family).map(({ scenario }, index) => ({ scenario, edge: index === 0 ? 'family' : undefined })),
);

export function MatrixTable({ rows, chosen, combined, onToggle, onOpen }: MatrixProps): JSX.Element {
  const line = (heading: ComponentChildren, row: MatrixRow | undefined, defences: Defence[]) => (
    <>
      <th scope="row">{heading}</th>
      {COLUMNS.map(({ scenario, edge }) => (
        <td key={scenario} class={edge}>
          {row ? (
            <CellButton
              cell={cellOf(row, scenario)}
              onClick={() => onOpen(withAndWithout(required(BUILT_INS.get(scenario), scenario), defences))}
            />
          ) : (
            <span class="cell">…</span>
          )}
        </td>
      ))}
    </>
  );
  return (
    <table class="matrix">
      <thead>
        <tr>
          <th scope="col" rowSpan={2}>
            Defence <small>° cannot be turned on</small>
          </th>
          {FAMILIES.map((family) => (
            <th key={family} scope="colgroup" colSpan={failuresOf(family).length} class="family">
              <span>{family}</span>
            </th>
          ))}
        </tr>
        <tr>
          {COLUMNS.map(({ scenario, edge }) => (
            <th key={scenario} scope="col" class={edge} title={BUILT_INS.get(scenario)?.title}>
              {scenario}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        <tr class="combined">
          {line(chosen.length > 0 ? `Your ${chosen.length} together` : 'None ticked', combined, chosen)}
        </tr>
        {DEFENCES.map((defence, index) => (
          <tr key={defence.key} class={defence.status === 'shipped' ? undefined : 'unshipped'}>
            {line(
              <label title={defence.summary}>
                <input type="checkbox" checked={chosen.includes(defence)} onChange={() => onToggle(defence)} />{' '}
                {defence.name}
              </label>,
              rows[index + 1],
              [defence],
            )}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function CellButton({ cell, onClick }: { cell: Cell; onClick(): void }): JSX.Element {
  const { verdict, logged, scenario, defence } = cell;
  const crosses = verdict === 'leaked' || verdict === 'exposed' || verdict === 'revealed';
  const [tone, sign] = crosses ? ['bad', '✗'] : isHarm(verdict) ? ['warn', '!'] : ['good', '✓'];
  return (
    <button
      type="button"
      class={`cell ${tone}`}
      aria-label={`${verdict}${logged ? '*' : ''}: ${scenario} with ${defence}`}
      onClick={onClick}
    >
      <span aria-hidden="true">{sign}</span> {verdict}
      {logged && '*'}
    </button>
  );
}
