import type { JSX } from 'preact';
import { listNames } from '../../../base/format';
import { DECISIONS } from '../../../engine/policy';
import { LazyEditor, lineOf } from '../../shell/editor/lazy-editor';
import { withValue } from './edits';
import { Fold, useForm } from './fields';

export function PolicyForm({ lanes }: { lanes: number[] }): JSX.Element {
  const { draft, problems, change } = useForm();
  const owners = lanes.flatMap((lane) => (draft.lanes[lane]?.policy ? String(draft.lanes[lane].name) : []));
  return (
    <section>
      <Fold
        field={/^lanes\[\d+\]\.policy/}
        title={
          <>
            <b>Policy</b> {owners.join(', ') || 'none'}
          </>
        }
      >
        <p class="quiet">
          JavaScript that defines any of {listNames(DECISIONS, DECISIONS.length)}. Fix it explains each.
        </p>
        {lanes.map((lane) => {
          const label = `Policy of ${draft.lanes[lane]?.name}`;
          const problem = problems.find(({ field }) => field === `lanes[${lane}].policy`)?.message;
          return (
            <div key={lane} class="field">
              <span aria-hidden="true">{label}</span>
              <LazyEditor
                label={label}
                value={String(draft.lanes[lane]?.policy ?? '')}
                errorLine={lineOf(problem)}
                onChange={(code) => change(withValue(draft, ['lanes', lane, 'policy'], code.trim() ? code : undefined))}
              />
              {problem && <p class="problem">{problem}</p>}
            </div>
          );
        })}
      </Fold>
    </section>
  );
}
