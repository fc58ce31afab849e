import { groups } from 'd3';
import type { JSX } from 'preact';
import { BUGS, type Bug } from '../../../protocol/bugs';
import { NEEDS } from '../../../text/bug-needs';
import { BUG_NAMES } from '../../../text/names';
import { valueAt, withValue } from './edits';
import { Fold, LaneHeadings, useForm } from './fields';

export function BugsForm({ lanes }: { lanes: number[] }): JSX.Element {
  const { draft, change } = useForm();
  const bugsOf = (lane: number): unknown[] => [valueAt(draft, ['lanes', lane, 'bugs']) ?? []].flat();
  const toggle = (lane: number, bug: Bug): void => {
    const bugs = BUGS.filter((each) => bugsOf(lane).includes(each) !== (each === bug));
    change(withValue(draft, ['lanes', lane, 'bugs'], bugs.length > 0 ? bugs : undefined));
  };
  const on = BUGS.filter((bug) => lanes.some((lane) => bugsOf(lane).includes(bug)));
  return (
    <section>
      <Fold
        field={/^lanes\[\d+\]\.bugs/}
        title={
          <>
            <b>Other bugs</b> {on.map((bug) => BUG_NAMES[bug]).join(', ') || 'none'}
          </>
        }
      >
        <LaneHeadings kind="pair ticks" lanes={lanes} />
        {groups(BUGS, (bug) => NEEDS[bug]).flatMap(([need, bugs]) => [
          <p key={need} class="quiet">
            <b>With {need}</b>
          </p>,
          ...bugs.map((bug) => (
            <div key={bug} class="fields pair ticks">
              <span aria-hidden="true" title={bug}>
                {BUG_NAMES[bug]}
              </span>
              {lanes.map((lane) => (
                <div key={lane} class="field">
                  <input
                    type="checkbox"
                    aria-label={`${BUG_NAMES[bug]}, in ${draft.lanes[lane]?.name}`}
                    checked={bugsOf(lane).includes(bug)}
                    onChange={() => toggle(lane, bug)}
                  />
                </div>
              ))}
            </div>
          )),
        ])}
      </Fold>
    </section>
  );
}
