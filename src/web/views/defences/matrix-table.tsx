import './matrix-table.css';
import { type ComponentChildren, Fragment, type JSX } from 'preact';
import { required } from '../../../base/required';
import { isHarm } from '../../../protocol/verdicts';
import { BUILT_INS } from '../../../scenario/built-ins';
import type { ScenarioFile } from '../../../scenario/types';
import { withAndWithout } from '../../../tools/matrix/combine';
import { DEFENCES, type Defence } from '../../../tools/matrix/defences';
import { FAMILIES, type Failure, failuresOf } from '../../../tools/matrix/failures';
import { type Cell, cellOf, type MatrixRow, notesOn } from '../../../tools/matrix/rows';

const NOTE_COLUMNS = 7;
/** The fix of a bug is listed beside its columns whether or not it has shipped, as nothing else mends it. */
const FIXES_FIRST = DEFENCES.toSorted((a, b) => Number(!a.change.fixes) - Number(!b.change.fixes));

interface MatrixProps {
  /** With no defence, then with each alone. */
  rows: MatrixRow[];
  chosen: Defence[];
  /** With all the chosen ones, once it has run. */
  combined: MatrixRow | undefined;
  /** Also those that cannot be turned on. */
  all: boolean;
  families: readonly Failure['family'][];
  onToggle(defence: Defence): void;
  onOpen(scenario: ScenarioFile): void;
}

/** All the columns would not fit a screen. */
export const HALVES = [
  { table: 'matrix', title: 'Handoff and cache', families: FAMILIES.slice(0, 4) },
  { table: 'more', title: 'Host tier, keys and late work', families: FAMILIES.slice(4) },
] as const;

export function MatrixTable({ rows, chosen, combined, all, families, onToggle, onOpen }: MatrixProps): JSX.Element {
  const columns = families.flatMap((family) =>
    failuresOf(family).map((failure, index) => ({ ...failure, edge: index === 0 ? 'family' : '' })),
  );
  const shown = columns.map(({ scenario }) => scenario);
  const hasBugs = shown.some((scenario) => BUILT_INS.get(scenario)?.lanes[0]?.bugs);
  const line = (heading: ComponentChildren, row: MatrixRow | undefined, defences: Defence[], noted: string[] = []) => (
    <>
      <th scope="row">{heading}</th>
      {columns.map(({ scenario, edge }) => (
        <td key={scenario} class={`${edge} ${noted.includes(scenario) ? 'noted' : ''}`}>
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
    <table class={`matrix ${hasBugs ? 'roomy' : ''}`}>
      <thead>
        <tr>
          <th scope="col" rowSpan={2}>
            Defence
          </th>
          {families.map((family) => (
            <th key={family} scope="colgroup" colSpan={failuresOf(family).length} class="family">
              <span>{family}</span>
            </th>
          ))}
        </tr>
        <tr>
          {columns.map(({ scenario, title, edge }) => (
            <th key={scenario} scope="col" class={edge} title={BUILT_INS.get(scenario)?.description}>
              {title} <small>{scenario}</small>
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        <tr class="combined">
          {line(chosen.length > 0 ? `Your ${chosen.length} together` : 'None ticked', combined, chosen)}
        </tr>
        {FIXES_FIRST.map((defence) => {
          const { key, title, name, status, summary } = defence;
          const notes = notesOn(key).filter(({ scenarios }) => scenarios.every((each) => shown.includes(each)));
          const isListed = defence.change.fixes ? hasBugs : all || status === 'shipped';
          const heading = (
            <label title={summary}>
              <input type="checkbox" checked={chosen.includes(defence)} onChange={() => onToggle(defence)} />
              <span>
                {title} <small>{status === 'shipped' ? name : `${name} (${status})`}</small>
              </span>
            </label>
          );
          return (
            (isListed || chosen.includes(defence)) && (
              <Fragment key={key}>
                <tr>
                  {line(
                    heading,
                    rows[DEFENCES.indexOf(defence) + 1],
                    [defence],
                    notes.flatMap(({ scenarios }) => scenarios),
                  )}
                </tr>
                {notes.length > 0 && <NoteRow notes={notes} shown={shown} />}
              </Fragment>
            )
          );
        })}
      </tbody>
    </table>
  );
}

/** Each note starts under its first cell. Near the right edge it ends under its last. */
function NoteRow({ notes, shown }: { notes: ReturnType<typeof notesOn>; shown: string[] }): JSX.Element {
  const places = notes.map(({ scenarios, note }) => {
    const columns = scenarios.map((scenario) => shown.indexOf(scenario));
    const [first, last] = [Math.min(...columns), Math.max(...columns)];
    const ends = first + NOTE_COLUMNS > shown.length;
    return { note, ends, start: ends ? Math.max(0, last + 1 - NOTE_COLUMNS) : first };
  });
  return (
    <tr class="notes">
      {places.map(({ note, ends, start }, index) => {
        // The first gap also passes the column of names.
        const gap = start - (index > 0 ? (places[index - 1]?.start ?? 0) + NOTE_COLUMNS : -1);
        return (
          <Fragment key={note}>
            {gap > 0 && <td colSpan={gap} />}
            <td colSpan={NOTE_COLUMNS} class={ends ? 'ends' : ''}>
              {note}
            </td>
          </Fragment>
        );
      })}
    </tr>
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
      aria-label={`${verdict}${logged ? ', and logged' : ''}: ${scenario} with ${defence}`}
      onClick={onClick}
    >
      <span aria-hidden="true">{sign}</span> {verdict}
    </button>
  );
}
