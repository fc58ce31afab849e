import type { ComponentChildren, JSX } from 'preact';
import { required } from '../../../base/required';
import { isHarm } from '../../../protocol/verdicts';
import { BUILT_INS } from '../../../scenario/built-ins';
import type { ScenarioFile } from '../../../scenario/types';
import { COST_HEADINGS, describeCost } from '../../../text/costs';
import { DEFENCES, type Defence, FAILURES, withAndWithout } from '../../../tools/matrix/catalogue';
import type { Cell, MatrixRow } from '../../../tools/matrix/matrix';

interface MatrixProps {
  /** With no defence, then with each alone. */
  rows: MatrixRow[];
  chosen: Defence[];
  /** With all the chosen ones, once it has run. */
  combined: MatrixRow | undefined;
  onToggle(defence: Defence): void;
  onOpen(scenario: ScenarioFile): void;
}

export function MatrixTable({ rows, chosen, combined, onToggle, onOpen }: MatrixProps): JSX.Element {
  const undefended = required(rows[0], 'undefended row');
  const line = (
    heading: ComponentChildren,
    row: MatrixRow | undefined,
    defences: Defence[],
    status?: ComponentChildren,
  ) => (
    <>
      <th scope="row">{heading}</th>
      <td class="status">{status}</td>
      {FAILURES.map(({ scenario }, index) => (
        <td key={scenario}>
          {row ? (
            <CellButton
              cell={required(row.cells[index], 'cell')}
              onClick={() => onOpen(withAndWithout(required(BUILT_INS.get(scenario), scenario), defences))}
            />
          ) : (
            <span class="cell">…</span>
          )}
        </td>
      ))}
      {COST_HEADINGS.map((name, index) => (
        <td key={name} class="cost">
          {row && describeCost(row.cost, undefended.cost)[index]}
        </td>
      ))}
    </>
  );
  return (
    <table class="matrix">
      <thead>
        <tr>
          <th scope="col">Defence</th>
          <th scope="col">Status</th>
          {FAILURES.map(({ scenario }) => (
            <th key={scenario} scope="col" title={BUILT_INS.get(scenario)?.title}>
              {scenario}
            </th>
          ))}
          {COST_HEADINGS.map((name) => (
            <th key={name} scope="col" class="cost">
              {name}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        <tr class="combined">
          {line(chosen.length > 0 ? `Your ${chosen.length} together` : 'None ticked', combined, chosen)}
        </tr>
        {DEFENCES.map((defence, index) => (
          <tr key={defence.key}>
            {line(
              <label title={defence.summary}>
                <input type="checkbox" checked={chosen.includes(defence)} onChange={() => onToggle(defence)} />{' '}
                {defence.name}
              </label>,
              rows[index + 1],
              [defence],
              <span title={defence.upstream}>
                {defence.status}
                {defence.missedTheModel && ' †'}
              </span>,
            )}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function CellButton({ cell, onClick }: { cell: Cell; onClick(): void }): JSX.Element {
  const { verdict, logged, scenario, defence } = cell;
  const crosses = verdict === 'leaked' || verdict === 'exposed';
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
