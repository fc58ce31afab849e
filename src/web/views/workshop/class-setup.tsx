import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { LIMITS } from '../../../scenario/limits';
import { FileButton, Refusal } from '../../shell/file-button';
import { lab } from '../../worker/client';
import type { Classroom } from './use-classroom';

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

export function Notices({ classroom: { notices, discardUnreadable } }: { classroom: Classroom }): JSX.Element | null {
  if (notices.length === 0) return null;
  return (
    <p class="notice warn screen-only" role="alert">
      {notices.join(' ')}{' '}
      {discardUnreadable && (
        <button type="button" onClick={() => confirm('Discard the saved progress for good?') && discardUnreadable()}>
          Discard it
        </button>
      )}
    </p>
  );
}

export function OwnChallenges({ classroom: { progress, update, coursework } }: { classroom: Classroom }): JSX.Element {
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
      {Boolean(progress.pack) && coursework && <span role="status">Loaded: {coursework.workshop.pack.title}</span>}
      <Refusal lines={refusal} />
    </>
  );
}
