import type { JSX } from 'preact';
import { describeCost } from '../../../text/costs';
import { DEFENCES } from '../../../tools/matrix/defences';
import type { MatrixRow } from '../../../tools/matrix/rows';

const HEADINGS = ['Defence', 'Status', 'How to turn it on', 'Our cost', 'Published cost'] as const;

/** What an operator can have of each defence. `rows` begins with the undefended one. */
export function SwitchesTable({ rows }: { rows: MatrixRow[] }): JSX.Element {
  return (
    <table class="switches">
      <thead>
        <tr>
          {HEADINGS.map((heading) => (
            <th key={heading} scope="col">
              {heading}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {DEFENCES.map((defence, index) => {
          const row = rows[index + 1];
          return (
            <tr key={defence.key}>
              <th scope="row">
                {defence.title} <code class="quiet">{defence.name}</code> <small>{defence.summary}</small>
                {defence.caveat && <small class="warn">{defence.caveat}</small>}
              </th>
              <td data-heading={HEADINGS[1]}>
                <b class={defence.status === 'shipped' ? 'good' : ''}>{defence.status}</b>
                {defence.since && ` in ${defence.since}`}
                <small>{defence.upstream}</small>
                {defence.missedTheModel && (
                  <small class="warn">Did not cover the incident’s model when the report was published.</small>
                )}
              </td>
              <td data-heading={HEADINGS[2]}>{defence.turnOn ? withCode(defence.turnOn) : '–'}</td>
              <td data-heading={HEADINGS[3]}>{row && describeCost(row)}</td>
              <td data-heading={HEADINGS[4]}>{defence.publishedCost ?? '–'}</td>
            </tr>
          );
        })}
      </tbody>
    </table>
  );
}

/** Flags, variables and fields are set as code. */
function withCode(text: string): (string | JSX.Element)[] {
  return text
    .split(/(--[\w-]+(?: log| raise| sha256)?|\w+_\w+(?:=1)?)/)
    .map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part));
}
