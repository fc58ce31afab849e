import type { JSX } from 'preact';
import type { ScenarioFile } from '../../../scenario/types';
import { CONTROLS, type ControlResult } from '../../../tools/matrix/controls';

const ANSWERS = { yes: ['good', '✓ Yes'], partly: ['warn', '! Partly'], no: ['bad', '✗ No'] };

export function ControlsTable({
  findings,
  onOpen,
}: {
  findings: ControlResult[];
  onOpen(scenario: ScenarioFile): void;
}): JSX.Element {
  return (
    <table class="controls">
      <thead>
        <tr>
          <th scope="col">What I do</th>
          <th scope="col">Saved?</th>
          <th scope="col">Evidence</th>
        </tr>
      </thead>
      <tbody>
        {CONTROLS.map(({ name, change, basis, scenario }, index) => {
          const { saved = 'no', evidence } = findings[index] ?? {};
          const [tone, answer] = ANSWERS[saved];
          return (
            <tr key={name}>
              <th scope="row">
                {name} <small>{change}</small>
              </th>
              <td>
                <button
                  type="button"
                  class={`cell ${tone}`}
                  aria-label={`${answer}: ${name}`}
                  onClick={() => onOpen(scenario)}
                >
                  {answer}
                </button>
              </td>
              <td>
                {basis === 'argument' && <b>An argument, not a run. </b>}
                {evidence}
              </td>
            </tr>
          );
        })}
      </tbody>
    </table>
  );
}
