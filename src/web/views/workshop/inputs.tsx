import './inputs.css';
import type { JSX } from 'preact';
import { toggled } from '../../../tools/matrix/combine';
import { defencesOf, listOf } from '../../../tools/workshop/entries';
import type { Entries, Input } from '../../../tools/workshop/schema';
import { fillText, type Values } from '../../../tools/workshop/template';
import type { Playback } from '../../stage/playback/playback';

const MAX_TEXT_CHARACTERS = 2_000;

interface InputProps {
  input: Input;
  variables: Values;
  entry: Entries[string] | undefined;
  /** The run that the requests and tenants to choose among come from. */
  playback: Playback | null;
  onChange(entry: Entries[string]): void;
}

export function InputField({ input, variables, entry, playback, onChange }: InputProps): JSX.Element {
  if (input.kind === 'number' || input.kind === 'text') {
    const shared = {
      id: `input-${input.id}`,
      value: String(entry ?? ''),
      maxLength: MAX_TEXT_CHARACTERS,
      spellcheck: false,
      autocomplete: 'off',
      onInput: (event: { currentTarget: { value: string } }) => onChange(event.currentTarget.value),
    };
    return (
      <label class="field" for={shared.id}>
        <span>{input.label}</span>
        {input.kind === 'text' && input.lines > 1 ? (
          <textarea {...shared} rows={input.lines} />
        ) : (
          <input {...shared} inputMode={input.kind === 'number' ? 'numeric' : 'text'} />
        )}
      </label>
    );
  }
  if (input.kind === 'choice') {
    const chosenText = input.among.includes(String(entry)) ? fillText(String(entry), variables) : String(entry);
    return (
      <label class="field">
        <span>{input.label}</span>
        <select value={chosenText} onChange={(event) => onChange(event.currentTarget.value)}>
          {input.among.map((option) => (
            <option key={option} value={fillText(option, variables)}>
              {fillText(option, variables)}
            </option>
          ))}
        </select>
      </label>
    );
  }
  const chosen = listOf(entry);
  const single = input.kind === 'defences' && input.most === 1;
  const names = input.kind === 'requests' ? playback?.requests.map(({ id }) => id) : playback?.tenants.toSorted();
  const options =
    input.kind === 'defences'
      ? defencesOf(input.among)
      : (names ?? []).map((name) => ({ key: name, name, title: undefined, summary: undefined, caveat: undefined }));
  const toggle = (key: string): string[] => {
    if (single) return [key];
    if (input.kind === 'defences') return toggled(chosen, key);
    return chosen.includes(key) ? chosen.filter((other) => other !== key) : [...chosen, key];
  };
  return (
    <fieldset class={`options of-${input.kind}`}>
      <legend>{input.label}</legend>
      {options.map(({ key, name, title, summary, caveat }) => (
        <label key={key} title={summary}>
          <input
            type={single ? 'radio' : 'checkbox'}
            name={input.id}
            checked={chosen.includes(key)}
            onChange={() => onChange(toggle(key))}
          />
          <span>
            {title ?? name} {title && isSetting(name, title) && <code class="quiet">{name}</code>}
          </span>
          {summary && chosen.includes(key) && (
            <small>
              {summary} {caveat}
            </small>
          )}
        </label>
      ))}
    </fieldset>
  );
}

/** Whether a defence's name is something to type in a scenario, and more than its title again. */
function isSetting(name: string, title: string): boolean {
  return /^\S+(: \S+)?$/.test(name) && name !== title.toLowerCase();
}
