import './defences.css';
import type { ComponentChildren, JSX } from 'preact';
import { useState } from 'preact/hooks';
import { listNames } from '../../../base/format';
import { isHarm } from '../../../protocol/verdicts';
import { BUILT_INS } from '../../../scenario/built-ins';
import type { ScenarioFile } from '../../../scenario/types';
import { COST_METHOD, describeCost } from '../../../text/costs';
import { toggled } from '../../../tools/matrix/combine';
import { ARGUMENT_CAVEAT, CONTROLS, type ControlResult } from '../../../tools/matrix/controls';
import { DEFENCES, type Defence, SGLANG_WRITE_UP } from '../../../tools/matrix/defences';
import { FAILURES, FAMILIES, failuresOf } from '../../../tools/matrix/failures';
import type { MatrixRow } from '../../../tools/matrix/rows';
import { FactList } from '../../shell/facts';
import { Term } from '../../shell/glossary';
import { useAnswer } from '../../shell/hooks/use-answer';
import { FRESH_STAGE, type Navigation, type Route } from '../../shell/route/route';
import { lab } from '../../worker/client';
import { Turns } from '../story/turns';
import { Families } from './families';
import { HALVES, MatrixTable } from './matrix-table';
import { withCode } from './with-code';

const TABLES: [Route['table'], tab: string, heading: string][] = [
  ['families', 'Families', 'Seven ways that pages reach a stranger'],
  ['matrix', 'Whole matrix', 'Which defence stops which failure?'],
  ['controls', 'A customer’s controls', 'Would this have saved me?'],
];

const SAY =
  'Ask which of these the room already does. Only dedicated capacity keeps a secret from strangers, and only a test with a long prompt on a warm pool finds the bug. This is a good place to stop.';

export function DefencesView({ navigation }: { navigation: Navigation }): JSX.Element {
  const { route, go } = navigation;
  const tab = route.table === 'more' ? 'matrix' : route.table;
  const heading = TABLES.find(([table]) => table === tab)?.[2] ?? '';
  const open = (scenario: ScenarioFile): void => {
    go({ ...FRESH_STAGE, view: 'sandbox', scenario });
    scrollTo({ top: 0 });
  };
  return (
    <main class="paper defences">
      <div class="row tabs">
        <h1>{heading}</h1>
        {route.present ? (
          <Turns navigation={navigation} title={heading} say={SAY} />
        ) : (
          <p class="row">
            {TABLES.map(([table, name]) => (
              <button
                key={table}
                type="button"
                class={table === tab ? 'primary' : ''}
                aria-current={table === tab || undefined}
                onClick={() => go({ table })}
              >
                {name}
              </button>
            ))}
          </p>
        )}
      </div>
      {route.table === 'families' && <Families navigation={navigation} />}
      {tab === 'matrix' && <ForOperators navigation={navigation} onOpen={open} />}
      {route.table === 'controls' && <ForCustomers onOpen={open} />}
    </main>
  );
}

function ForOperators({
  navigation: { route, amend },
  onOpen,
}: {
  navigation: Navigation;
  onOpen(scenario: ScenarioFile): void;
}): JSX.Element {
  const chosen = DEFENCES.filter(({ key }) => route.defences.includes(key));
  const rows = useAnswer('matrix', () => lab.wholeMatrix());
  const combined = useAnswer(`row ${chosen.map(({ key }) => key)}`, () => lab.matrixRow(chosen));
  const [all, setAll] = useState(false);
  const toggle = ({ key }: Defence): void => amend({ defences: toggled(route.defences, key) });
  const row = combined instanceof Error ? undefined : combined;
  return (
    <>
      <p class="row intro">
        <span>
          Each cell is one run, with one timing. It gives the <Term of="verdict" /> of the request that the failure
          would harm. Click it to watch. Tick defences to combine them.{' '}
          <b class="narrow-only">The table scrolls sideways.</b>
        </span>
        <button type="button" onClick={() => setAll(!all)}>
          {all ? 'Show only what is shipped' : 'Show also what is not shipped'}
        </button>
      </p>
      <p class="row">
        {HALVES.map(({ table, title }) => (
          <button
            key={table}
            type="button"
            class={table === route.table ? 'primary' : ''}
            aria-current={table === route.table}
            onClick={() => amend({ table })}
          >
            {title}
          </button>
        ))}
      </p>
      <Computed answer={rows} label="Failures against defences">
        {(ready) => (
          <MatrixTable
            rows={ready}
            chosen={chosen}
            combined={row}
            all={all}
            families={HALVES.find(({ table }) => table === route.table)?.families ?? []}
            onToggle={toggle}
            onOpen={onOpen}
          />
        )}
      </Computed>
      <p class="through" role="status">
        {row && whatGetsThrough(row)}
        {row && chosen.length > 0 && <span class="quiet"> Our cost: {describeCost(row)}.</span>}
      </p>
      <h2>What you can turn on</h2>
      <Computed answer={rows} label="Flags, releases and costs">
        {(ready) => <SwitchesTable rows={ready} />}
      </Computed>
      <p class="quiet">
        {COST_METHOD} SGLang’s write-up is at <a href={`https://${SGLANG_WRITE_UP}`}>{SGLANG_WRITE_UP}</a>.
      </p>
      <h2>The failures</h2>
      <div class="glossaries">
        {FAMILIES.map((family) => (
          <section key={family} class="card">
            <h3>{family}</h3>
            <FactList
              rows={failuresOf(family).map(({ scenario, title }) => {
                const { description, source } = BUILT_INS.get(scenario) ?? {};
                return [
                  <>
                    {title} <small>{scenario}</small>
                  </>,
                  <>
                    {description} <small>{source}</small>
                  </>,
                ];
              })}
            />
          </section>
        ))}
      </div>
    </>
  );
}

function whatGetsThrough({ cells }: MatrixRow): string {
  const through = cells
    .filter(({ verdict }) => isHarm(verdict))
    .map(({ scenario }) => `“${FAILURES.find((failure) => failure.scenario === scenario)?.title}”`);
  if (through.length === cells.length) return `All ${cells.length} failures get through.`;
  return through.length > 0
    ? `Still gets through: ${listNames(through, cells.length)}.`
    : `None of these ${cells.length} runs does harm. Other timings may: kvlab explore tries them all.`;
}

function ForCustomers({ onOpen }: { onOpen(scenario: ScenarioFile): void }): JSX.Element {
  const findings = useAnswer('controls', () => lab.runControls());
  return (
    <>
      <p>
        You are the payments team, and you cannot change the provider’s engine. Each row is one thing that a customer
        can do. Click an answer to watch the run behind it.
      </p>
      <Computed answer={findings} label="Customer controls">
        {(ready) => <ControlsTable findings={ready} onOpen={onOpen} />}
      </Computed>
      <p class="quiet">{ARGUMENT_CAVEAT}</p>
    </>
  );
}

function Computed<T>({
  answer,
  label,
  children,
}: {
  answer: T | Error | undefined;
  label: string;
  children(ready: T): ComponentChildren;
}): JSX.Element {
  if (answer instanceof Error)
    return (
      <p class="notice bad" role="alert">
        The runs failed: {answer.message}
      </p>
    );
  return (
    <section class="card table-frame" aria-label={label}>
      {answer === undefined ? <progress aria-label="Running" /> : children(answer)}
    </section>
  );
}

const HEADINGS = ['Defence', 'Status', 'How to turn it on', 'Our cost', 'Published cost'] as const;

/** What an operator can have of each defence. `rows` begins with the undefended one. */
function SwitchesTable({ rows }: { rows: MatrixRow[] }): JSX.Element {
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

const ANSWERS = { yes: ['good', '✓ Yes'], partly: ['warn', '! Partly'], no: ['bad', '✗ No'] };

function ControlsTable({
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
