import type { JSX } from 'preact';
import { useRef, useState } from 'preact/hooks';
import { capitalise, count, plural } from '../../../base/format';
import { isTrained } from '../../../protocol/models';
import { VERDICTS } from '../../../protocol/verdicts';
import { ROLES } from '../../../protocol/workers';
import { addRequest, removeRequest, renameRequest, sendEarlier, valueAt, withValue, workersIn } from './edits';
import { FaultsForm } from './faults-form';
import { ChoiceField, Fold, NumberField, TextField, useForm } from './fields';

const MAX_LISTED = 200;
const STOP_NAMES = new Map<unknown, string>([
  ['\n', 'a line break'],
  ['.', 'a full stop'],
]);

export function RequestsForm({ lanes }: { lanes: number[] }): JSX.Element {
  const { draft, change } = useForm();
  const [open, setOpen] = useState<number | null>(null);
  const add = (newTenant: boolean): void => {
    setOpen(draft.requests.length);
    change(addRequest(draft, newTenant));
  };
  return (
    <section>
      <h2>
        Requests <small>in the order sent</small>
      </h2>
      <datalist id="tenants">
        {[...new Set(draft.requests.map(({ tenant }) => String(tenant)))].map((tenant) => (
          <option key={tenant} value={tenant} />
        ))}
      </datalist>
      {draft.requests.slice(0, MAX_LISTED).map(({ id, tenant, faults }, index) => (
        <Fold
          key={index}
          field={new RegExp(`^requests\\[${index}\\]`)}
          state={[open === index, (opened) => setOpen(opened ? index : null)]}
          title={
            <>
              <b>{String(id)}</b> from {String(tenant)}
              {Array.isArray(faults) && faults.length > 0 && `, ${plural(faults.length, 'fault')}`}
            </>
          }
        >
          <RequestFields index={index} lanes={lanes} onMoved={setOpen} />
        </Fold>
      ))}
      {draft.requests.length > MAX_LISTED && (
        <p class="quiet">Edit the other {count(draft.requests.length - MAX_LISTED)} in the file.</p>
      )}
      <p class="row">
        <button type="button" onClick={() => add(false)}>
          Add a request
        </button>
        <button type="button" onClick={() => add(true)}>
          Add a tenant
        </button>
      </p>
    </section>
  );
}

function RequestFields({
  index,
  lanes,
  onMoved,
}: {
  index: number;
  lanes: number[];
  onMoved(index: number | null): void;
}): JSX.Element {
  const { draft, change } = useForm();
  const at = (field: string) => ['requests', index, field];
  const id = String(draft.requests[index]?.id);
  const image = draft.requests[index]?.image;
  // An id that is cleared and typed again keeps its size.
  const imageTokens = useRef(1);
  if (image) imageTokens.current = image.tokens;
  const nameImage = (name: string): void =>
    change(withValue(draft, at('image'), name ? { id: name, tokens: imageTokens.current } : undefined));
  return (
    <>
      <div class="fields two">
        <TextField path={at('id')} label="Name" onChange={(name) => change(renameRequest(draft, index, name))} />
        <TextField path={at('tenant')} label="Tenant" list="tenants" />
      </div>
      <div class="fields">
        <TextField path={at('prompt')} label="Prompt" rows={4} />
      </div>
      <p class="quiet">
        {isTrained(draft.model)
          ? 'This is one chat message. The model’s template goes round it, and counts towards its length.'
          : 'The model copies; it does not answer questions. Put a secret in the first line, and end with the exact words before it, with no space after.'}
      </p>
      <div class="fields two">
        <NumberField path={at('padToTokens')} label="Prompt length" placeholder="as typed" />
        <NumberField path={at('maxTokens')} label="Longest reply" placeholder="16" />
      </div>
      <div class="fields two">
        <NumberField path={at('at')} label="Arrival, in ms" placeholder="in turn" />
        <ChoiceField
          path={at('stop')}
          label="Reply ends at"
          placeholder="its longest"
          choices={['\n', '.']}
          name={(stop) => STOP_NAMES.get(stop) ?? JSON.stringify(stop)}
        />
      </div>
      <div class="fields two">
        <TextField path={at('adapter')} label="Adapter" placeholder="none" isOptional />
        <TextField path={at('cacheSalt')} label="Cache salt" placeholder="none" isOptional />
      </div>
      <div class="fields two">
        <TextField path={[...at('image'), 'id']} label="Image id" placeholder="no image" onChange={nameImage} />
        {image && <NumberField path={[...at('image'), 'tokens']} label="Tokens of image" />}
      </div>
      <div class="fields two">
        {ROLES.filter(
          (role) => workersIn(draft, role).length > 1 || valueAt(draft, at(`${role}Worker`)) !== undefined,
        ).map((role) => (
          <ChoiceField
            key={role}
            path={at(`${role}Worker`)}
            label={`${capitalise(role)} worker`}
            placeholder="as routed"
            choices={[...workersIn(draft, role).keys()]}
            name={(worker) => `#${worker}`}
          />
        ))}
      </div>
      <div class="fields two">
        {lanes.map((lane) => (
          <ChoiceField
            key={lane}
            path={['lanes', lane, 'expect', id]}
            label={`Expected in ${draft.lanes[lane]?.name}`}
            placeholder="no harm"
            choices={VERDICTS}
          />
        ))}
      </div>
      <FaultsForm request={index} />
      <p class="row">
        <button
          type="button"
          disabled={index === 0}
          onClick={() => {
            onMoved(index - 1);
            change(sendEarlier(draft, index));
          }}
        >
          Send earlier
        </button>
        <button
          type="button"
          onClick={() => {
            onMoved(null);
            change(removeRequest(draft, index));
          }}
        >
          Remove
        </button>
      </p>
    </>
  );
}
