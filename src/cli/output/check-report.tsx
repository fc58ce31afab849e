// What `check` found, as a page to hand to a security lead.
import type { JSX } from 'preact';
import { version } from '../../../package.json';
import { didHarm } from '../../audit/report';
import type { RunResult } from '../../audit/results';
import { count, listNames, plural } from '../../base/format';
import { printable } from '../../base/printable';
import { type Assessment, type Finding, suspectNodes } from '../../tools/check/assessment';
import { actionsOf, groupFindings, groupNodes, type NodeGroup } from '../../tools/check/groups';
import { nameOf, namesOf } from '../../tools/check/node';
import { describeEngine, factRows, notAssessed, RESULT_HEADLINES, summarise } from '../../tools/check/wording';
import { renderSheet } from './sheet';

const TONES = { risk: 'bad', unknown: 'warn', ok: 'good' };
const MOST_REJECTED = 500;
const FLEET_COLUMNS = ['version', 'poolTokens', 'contextTokens', 'transferBackend'] as const;

/** `simulation` is a run of this fleet, or why there is none. */
export function formatCheckReport(assessment: Assessment, simulation: RunResult | string, command: string): string {
  const { result, nodes } = assessment;
  const fleet = groupNodes(nodes);
  const actions = actionsOf(assessment);
  const unassessed = notAssessed(assessment);
  return renderSheet(
    `${RESULT_HEADLINES[result]}: KV cache isolation check`,
    <>
      <small>KV cache isolation check</small>
      <div class={`verdict ${TONES[result]}`}>
        <h1>{RESULT_HEADLINES[result]}</h1>
        <p>{summarise(assessment)}</p>
      </div>
      <h2>The fleet</h2>
      <Table
        headings={['Nodes', 'Engine', 'Version', 'Pool', 'Context', 'Transfer']}
        rows={fleet.map(({ title, nodes: [first] }) => [
          title,
          describeEngine(first),
          ...FLEET_COLUMNS.map((name) => {
            const row = factRows(first).find((each) => each.name === name);
            return row ? (row.value ?? 'unknown') : '–';
          }),
        ])}
      />
      <Findings title="Risks" level="risk" assessment={assessment} />
      {actions.length > 0 && <h2>What to do, in order</h2>}
      <ol>
        {actions.map(({ text, flag, level }) => (
          <li key={text + flag}>
            {level === 'note' ? <small>Precaution: </small> : ''}
            {text} {flag && <code class="flag">{flag}</code>}
          </li>
        ))}
      </ol>
      <h2>What is unknown</h2>
      <Findings level="unknown" assessment={assessment} />
      <ul>
        {unassessed.map((text) => (
          <li key={text}>Seen, and not assessed: {printable(text)}</li>
        ))}
        <li>
          Only the files given were read. A worker that is in none of them was not checked, and nothing was tested.
        </li>
      </ul>
      <h2>This fleet, simulated</h2>
      {typeof simulation === 'string' ? <p>It was not simulated. {simulation}</p> : <Simulation run={simulation} />}
      <Findings title="Notes" level="note" assessment={assessment} />
      <h2>Evidence</h2>
      {fleet.map((group, index) => (
        <Evidence key={index} group={group} />
      ))}
      {suspectNodes(assessment).map((node) => (
        <>
          <h3>
            {plural(node.rejected?.length ?? 0, 'request')} rejected by {printable(nameOf(node))}
            {(node.rejected?.length ?? 0) > MOST_REJECTED && `: the first ${MOST_REJECTED}`}
          </h3>
          <Table
            headings={['Time, as logged', 'Request id', 'Tokens', 'Line']}
            rows={(node.rejected ?? [])
              .slice(0, MOST_REJECTED)
              .map(({ time, id, promptTokens, line }) => [time ?? '–', id ?? '–', count(promptTokens), count(line)])}
          />
        </>
      ))}
      <h2>To run it again</h2>
      <code>{printable(command)}</code>
      <small>KV Leak Lab {version}. Apart from request ids, this page holds no text from the files.</small>
    </>,
  );
}

function Table({ headings, rows }: { headings: string[]; rows: string[][] }): JSX.Element {
  return (
    <table class="facts">
      <thead>
        <tr>
          {headings.map((heading) => (
            <th key={heading}>{heading}</th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((cells, row) => (
          <tr key={row}>
            {cells.map((cell, column) => (
              <td key={column} class={cell === 'unknown' ? 'warn' : undefined}>
                {printable(cell)}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function Findings({
  title,
  level,
  assessment,
}: {
  title?: string;
  level: Finding['level'];
  assessment: Assessment;
}): JSX.Element | null {
  const groups = groupFindings(assessment).filter(({ finding }) => finding.level === level);
  if (groups.length === 0) return null;
  return (
    <>
      {title && <h2>{title}</h2>}
      <ul>
        {groups.map(({ finding, where }) => (
          <li key={finding.message}>
            <b>{printable(where)}:</b> {finding.message} {finding.accepted && <b>Accepted ({finding.id}).</b>}
          </li>
        ))}
      </ul>
    </>
  );
}

function Evidence({ group: { title, nodes } }: { group: NodeGroup }): JSX.Element {
  const [first] = nodes;
  const rows = factRows(first);
  const files = nodes.flatMap(namesOf);
  return (
    <div class="evidence">
      <h3>{title}</h3>
      <small>
        From {printable(listNames([...new Set(files)], 64))}.{nodes.length > 1 && ' Lines are the first one’s.'}
      </small>
      {rows.length > 0 && (
        <Table
          headings={['Setting', 'Value', 'Where it stands']}
          rows={rows.map(({ label, value, source }) => [label, value ?? 'unknown', source])}
        />
      )}
    </div>
  );
}

function Simulation({ run: { lanes, description } }: { run: RunResult }): JSX.Element {
  return (
    <>
      <p class="simulated">
        <b>This part is a simulation,</b> and no evidence of what happened. {description} After{' '}
        {plural((lanes[0]?.requests.length ?? 1) - 1, 'ordinary request')}, one prompt of{' '}
        {plural(lanes[0]?.requests.at(-1)?.promptTokens ?? 0, 'token')} goes to the prefill worker most at risk. It
        tries length only, and no aborted transfer.
      </p>
      <div class="outcomes">
        {lanes.map(({ name, requests }) => {
          const long = requests.at(-1);
          const served = requests.slice(0, -1).filter(({ verdict }) => verdict === 'correct').length;
          return (
            long && (
              <div key={name}>
                <b>
                  {name === 'yours' ? 'As it is' : 'With the fix'}:{' '}
                  <span class={didHarm(long) ? 'bad' : 'good'}>
                    {long.status ? `HTTP ${long.status}` : 'No answer'}, {long.verdict}
                  </span>
                </b>
                {long.exposedTenants.length > 0 && (
                  <p>
                    Decode reserved {plural(long.pagesReserved, 'page')} and got {count(long.pagesTransferred)}. It read
                    those of {plural(long.exposedTenants.length, 'other tenant')}.
                  </p>
                )}
                <small>
                  {count(served)} of {count(requests.length - 1)} ordinary requests were served.
                </small>
              </div>
            )
          );
        })}
      </div>
    </>
  );
}
