import type { JSX } from 'preact';
import { CANARY_MODES, NO_DEFENCES, PAGE_TAG_MODES } from '../../../protocol/config';
import { DEFENCE_NAMES } from '../../../text/names';
import { valueAt } from './edits';
import { ChoiceField, FlagField, Fold, LaneHeadings, NumberField, useForm } from './fields';

export function DefencesForm({ lanes }: { lanes: number[] }): JSX.Element {
  const { draft } = useForm();
  const control = (field: string, label: string, lane: number): JSX.Element => {
    const props = {
      path: ['lanes', lane, 'defences', field],
      label: `${label} of ${draft.lanes[lane]?.name}`,
      hideLabel: true,
    };
    if (field === 'canary') return <ChoiceField {...props} placeholder="off" choices={CANARY_MODES.slice(1)} />;
    if (field === 'pageTags') return <ChoiceField {...props} placeholder="off" choices={PAGE_TAG_MODES.slice(1)} />;
    if (field === 'maxTransferPages') return <NumberField {...props} placeholder="any" />;
    if (field !== 'holdMs') return <FlagField {...props} />;
    const name = (ms: unknown): string => (ms === null ? 'no timer' : `${Number(ms) / 1000} s`);
    return (
      <ChoiceField {...props} placeholder={name(NO_DEFENCES.holdMs)} choices={[10, 1_000, 300_000, null]} name={name} />
    );
  };
  const on = Object.entries(NO_DEFENCES).filter(([field, off]) =>
    lanes.some((lane) => ![undefined, off].includes(valueAt(draft, ['lanes', lane, 'defences', field]) as never)),
  );
  return (
    <section>
      <Fold
        field={/^lanes\[\d+\]\.defences/}
        title={
          <>
            <b>Defences</b> {on.map(([field]) => DEFENCE_NAMES[field as keyof typeof NO_DEFENCES]).join(', ') || 'none'}
          </>
        }
      >
        <LaneHeadings kind="pair" lanes={lanes} />
        {Object.entries(DEFENCE_NAMES).map(([field, label]) => (
          <div key={field} class="fields pair">
            <span aria-hidden="true">
              {label} <code class="quiet">{field}</code>
            </span>
            {lanes.map((lane) => control(field, label, lane))}
          </div>
        ))}
      </Fold>
    </section>
  );
}
