import type { JSX } from 'preact';
import { withValue } from './edits';
import { Fold, TextField, useForm } from './fields';

const FIELDS = [
  ['title', 'Title', undefined],
  ['description', 'Description', 4],
  ['source', 'Source', undefined],
] as const;

export function AboutForm(): JSX.Element {
  const { draft, change } = useForm();
  return (
    <section>
      <Fold field={/^(title|description|source)/} title={<b>Title, description and source</b>}>
        {FIELDS.map(([field, label, rows]) => (
          <div key={field} class="fields">
            <TextField
              path={[field]}
              label={label}
              rows={rows}
              onChange={(text) => change(withValue(draft, [field], text || undefined))}
            />
          </div>
        ))}
      </Fold>
    </section>
  );
}
