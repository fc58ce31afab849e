// The controls that say how to read a trace. Each has a flag of `kvlab replay` that does the same.
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { TIME_UNITS } from '../../../scenario/limits';
import { type Choices, FIELDS, type Field, parseRate, RATES, type Topic } from '../../../tools/replay/read/choices';
import type { Preview } from '../../../tools/replay/read/preview';

export const TOPIC_LABELS: Record<Topic, string> = {
  time: 'Time column',
  prompt: 'Prompt column',
  output: 'Output column',
  tenant: 'Tenant column',
  id: 'Id column',
  worker: 'Worker column',
  timeUnit: 'Time unit',
  cached: 'Cached tokens',
  decimal: 'Decimal mark',
  dates: 'Dates',
};

const MENUS = {
  timeUnit: Object.fromEntries(TIME_UNITS.map((unit) => [unit, unit])),
  cached: { included: 'in the prompt column', apart: 'apart: add them' },
  decimal: { point: 'point: 1,000.5', comma: 'comma: 1.000,5' },
  dates: { 'day-first': 'day first', 'month-first': 'month first' },
};
const ENCODINGS = [
  'utf-8',
  'windows-1252',
  'windows-1251',
  'windows-1250',
  'shift_jis',
  'gbk',
  'euc-kr',
  'utf-16le',
  'utf-16be',
];

interface Props {
  choices: Choices;
  preview: Preview | undefined;
  /** The topics of the question that the reader has asked, if any. */
  asked: string[];
  onChange(choices: Choices): void;
}

export function ReplayChoices({ choices, preview, asked, onChange }: Props): JSX.Element {
  const choose = (field: Field, path: string | undefined): void =>
    onChange({ ...choices, columns: { ...choices.columns, [field]: path } });
  return (
    <div class="reading-choices">
      {FIELDS.map((field) => (
        <ColumnChoice
          key={field}
          field={field}
          path={choices.columns?.[field]}
          columns={preview?.columns ?? []}
          isAsked={asked.includes(field)}
          onChoose={(path) => choose(field, path)}
        />
      ))}
      {(Object.keys(MENUS) as (keyof typeof MENUS)[]).map((topic) => (
        <Menu
          key={topic}
          label={TOPIC_LABELS[topic]}
          value={choices[topic]}
          options={[['', 'from the file'], ...Object.entries(MENUS[topic])]}
          isAsked={asked.includes(topic)}
          onChoose={(value) => onChange({ ...choices, [topic]: value || undefined })}
        />
      ))}
      <Menu
        label="Encoding"
        value={choices.encoding}
        options={[['', 'from the file'], ...ENCODINGS.map((label): [string, string] => [label, label])]}
        onChoose={(encoding) => onChange({ ...choices, encoding: encoding || undefined })}
      />
      <label class="field">
        <span>Requests a second</span>
        <input
          type="number"
          min={RATES.least}
          max={RATES.most}
          step="any"
          placeholder="the file’s times"
          aria-invalid={asked.includes('time')}
          defaultValue={choices.rate ?? ''}
          onChange={({ currentTarget }) => {
            if (currentTarget.reportValidity()) onChange({ ...choices, rate: parseRate(currentTarget.value) });
          }}
        />
      </label>
    </div>
  );
}

function Menu(props: {
  label: string;
  value: string | undefined;
  options: [value: string, text: string][];
  isAsked?: boolean;
  onChoose(value: string): void;
}): JSX.Element {
  return (
    <label class="field">
      <span>{props.label}</span>
      <select
        value={props.value ?? ''}
        aria-invalid={props.isAsked}
        onChange={({ currentTarget }) => props.onChoose(currentTarget.value)}
      >
        {props.options.map(([value, text]) => (
          <option key={value} value={value}>
            {text}
          </option>
        ))}
      </select>
    </label>
  );
}

/** A menu of the file's columns. A sum, or a path that the first rows lack, is typed. */
function ColumnChoice(props: {
  field: Field;
  path: string | undefined;
  columns: Preview['columns'];
  isAsked: boolean;
  onChoose(path: string | undefined): void;
}): JSX.Element {
  const { field, path, columns, isAsked, onChoose } = props;
  const [isTyping, setTyping] = useState(false);
  const label = TOPIC_LABELS[field];
  if (isTyping) {
    return (
      <label class="field">
        <span>{label}</span>
        <input
          ref={(input) => input?.focus()}
          autocomplete="off"
          spellcheck={false}
          defaultValue={path ?? ''}
          onKeyDown={({ key, currentTarget }) => key === 'Enter' && currentTarget.blur()}
          onBlur={({ currentTarget: { value } }) => {
            setTyping(false);
            onChoose(value.trim() || undefined);
          }}
        />
      </label>
    );
  }
  const isLength = field === 'prompt' || field === 'output';
  const names = new Set([...columns.map(({ name }) => name), ...(path ? [path] : [])]);
  // A column may have any name, so those carry a mark that the other entries lack.
  const options: [string, string][] = [
    ['', 'from the file'],
    ...(isLength || field === 'time' ? [] : [['=', 'none'] as [string, string]]),
    ...[...names].map((name): [string, string] => [`=${name}`, name]),
    ['type', isLength ? 'a sum, as a+b…' : 'another path…'],
  ];
  return (
    <Menu
      label={label}
      value={path === undefined ? '' : `=${path}`}
      options={options}
      isAsked={isAsked}
      onChoose={(value) => (value === 'type' ? setTyping(true) : onChoose(value ? value.slice(1) : undefined))}
    />
  );
}
