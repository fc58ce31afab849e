import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { LIMITS } from '../../../scenario/limits';
import { FileButton, Refusal } from '../../shell/file-button';
import { lab } from '../../worker/client';
import type { Classroom } from './use-progress';

export function NameField({
  label,
  value,
  onInput,
}: {
  label: string;
  value: string;
  onInput(text: string): void;
}): JSX.Element {
  return (
    <label class="field">
      <span>{label}</span>
      <input
        value={value}
        maxLength={LIMITS.nameLength}
        autocomplete="off"
        spellcheck={false}
        onInput={(event) => onInput(event.currentTarget.value)}
      />
    </label>
  );
}

export function OwnChallenges({ classroom: { progress, update, workshop } }: { classroom: Classroom }): JSX.Element {
  const [refusal, setRefusal] = useState<string[]>([]);
  const use = (pack: unknown): void => {
    setRefusal([]);
    update({ pack });
  };
  return (
    <>
      <FileButton
        label="Load challenges…"
        read={(bytes) => lab.readPack(bytes, progress.classCode)}
        onRead={use}
        onRefused={setRefusal}
      />
      {Boolean(progress.pack) && (
        <button type="button" onClick={() => use(null)}>
          Use the standard challenges
        </button>
      )}
      {Boolean(progress.pack) && <span role="status">Loaded: {workshop.pack.title}</span>}
      <Refusal lines={refusal} />
    </>
  );
}
