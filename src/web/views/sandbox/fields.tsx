import './fields.css';
import { type ComponentChildren, createContext, type JSX } from 'preact';
import { useContext, useId, useState } from 'preact/hooks';
import { fieldName, type Problem } from '../../../base/errors';
import { count } from '../../../base/format';
import { parseWhole } from '../../../base/numbers';
import { required } from '../../../base/required';
import type { ScenarioFile } from '../../../scenario/types';
import { type Path, valueAt, withValue } from './edits';

export interface Form {
  draft: ScenarioFile;
  problems: Problem[];
  change(draft: ScenarioFile): void;
}

export const FormContext = createContext<Form | null>(null);

export function useForm(): Form {
  return required(useContext(FormContext), 'form');
}

interface FieldProps {
  path: Path;
  label: string;
  /** Where a heading already names the field. */
  hideLabel?: boolean;
  placeholder?: string;
}

/** Binds a control to a place in the draft, and shows that place's problem right after it. */
function useField({ path, label, hideLabel }: FieldProps) {
  const { draft, problems, change } = useForm();
  const id = useId();
  const problem = problems.find(({ field }) => field === fieldName(path));
  return {
    value: valueAt(draft, path),
    set: (value: unknown): void => change(withValue(draft, path, value)),
    control: { id, 'aria-invalid': problem !== undefined, 'aria-describedby': problem && `${id}-problem` },
    wrap: (control: ComponentChildren, wide = false): JSX.Element => (
      <>
        <div class={`field ${wide ? 'wide' : ''}`}>
          <label for={id} class={hideLabel ? 'unseen' : ''}>
            {label}
          </label>
          {control}
        </div>
        {problem && (
          <p id={`${id}-problem`} class="problem">
            {label} {problem.message}
          </p>
        )}
      </>
    ),
  };
}

/** What is not a whole number goes into the draft as typed, so that the error can quote it. */
function parseNumber(text: string): unknown {
  return text.trim() === '' ? undefined : (parseWhole(text) ?? text);
}

export function NumberField(props: FieldProps): JSX.Element {
  const { value, set, control, wrap } = useField(props);
  const [typed, setTyped] = useState('');
  const shown = parseNumber(typed) === value ? typed : typeof value === 'number' ? count(value) : String(value ?? '');
  const onInput = (text: string): void => {
    setTyped(text);
    set(parseNumber(text));
  };
  return wrap(
    <input
      {...control}
      inputMode="numeric"
      autocomplete="off"
      value={shown}
      placeholder={props.placeholder}
      onInput={(event) => onInput(event.currentTarget.value)}
    />,
  );
}

export function TextField(
  props: FieldProps & { rows?: number; list?: string; isOptional?: boolean; onChange?(text: string): void },
): JSX.Element {
  const { value, set, control, wrap } = useField(props);
  const shared = {
    ...control,
    value: String(value ?? ''),
    spellcheck: false,
    autocomplete: 'off',
    placeholder: props.placeholder,
    onInput: ({ currentTarget: { value: text } }: { currentTarget: { value: string } }) =>
      props.isOptional && text === '' ? set(undefined) : (props.onChange ?? set)(text),
  };
  return wrap(
    props.rows ? <textarea {...shared} rows={props.rows} /> : <input {...shared} list={props.list} />,
    props.rows !== undefined,
  );
}

export function FlagField(props: FieldProps): JSX.Element {
  const { value, set, control, wrap } = useField(props);
  return wrap(
    <input
      {...control}
      type="checkbox"
      checked={value === true}
      onChange={(event) => set(event.currentTarget.checked || undefined)}
    />,
  );
}

/** Column headings over rows of fields, one column a lane. */
export function LaneHeadings({ kind, lanes, first }: { kind: string; lanes: number[]; first?: string }): JSX.Element {
  const { draft } = useForm();
  return (
    <div class={`fields ${kind}`} aria-hidden="true">
      <span />
      {first && <b>{first}</b>}
      {lanes.map((lane) => (
        <b key={lane}>{String(draft.lanes[lane]?.name)}</b>
      ))}
    </div>
  );
}

/** `placeholder` names the choice of leaving the field out. */
export function ChoiceField(
  props: FieldProps & {
    choices: readonly (string | number | boolean | null)[];
    name?(choice: unknown): string;
    onChange?(choice: unknown): void;
  },
): JSX.Element {
  const { value, set, control, wrap } = useField(props);
  const choices: unknown[] = [...(props.placeholder === undefined ? [] : [undefined]), ...props.choices];
  if (!choices.includes(value)) choices.push(value);
  return wrap(
    <select
      {...control}
      value={choices.indexOf(value)}
      onChange={(event) => (props.onChange ?? set)(choices[Number(event.currentTarget.value)])}
    >
      {choices.map((choice, index) => (
        <option key={index} value={index}>
          {choice === undefined ? props.placeholder : (props.name ?? String)(choice)}
        </option>
      ))}
    </select>,
  );
}

interface FoldProps {
  title: ComponentChildren;
  /** Matches the fields inside. A problem with one of them opens the fold. */
  field: RegExp;
  /** Lets a list keep one fold open at a time. */
  state?: [open: boolean, setOpen: (open: boolean) => void];
  children: ComponentChildren;
}

export function Fold({ title, field, state, children }: FoldProps): JSX.Element {
  const own = useState(false);
  const [open, setOpen] = state ?? own;
  const { problems } = useForm();
  const expanded = open || problems.some((problem) => field.test(problem.field));
  return (
    <div class="fold">
      <button type="button" class="plain" aria-expanded={expanded} onClick={() => setOpen(!expanded)}>
        {title}
      </button>
      {/* Typing keeps it open, or mending the problem would close it under the user's hands. */}
      {expanded && <div onInput={() => setOpen(true)}>{children}</div>}
    </div>
  );
}
