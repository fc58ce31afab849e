import type { JSX } from 'preact';
import { useRef } from 'preact/hooks';
import { describeProblem } from '../../base/errors';
import { LIMITS } from '../../scenario/limits';
import type { Answer } from '../worker/recording';

interface FileButtonProps<T> {
  label: string;
  read(bytes: Uint8Array): Promise<Answer<T>>;
  onRead(value: T): void;
  onRefused(lines: string[]): void;
}

export function FileButton<T>({ label, read, onRead, onRefused }: FileButtonProps<T>): JSX.Element {
  const picker = useRef<HTMLInputElement>(null);
  const open = async (input: HTMLInputElement): Promise<void> => {
    const file = input.files?.[0];
    if (!file) return;
    // One byte past the limit is enough for the worker to refuse it.
    const answer = await read(new Uint8Array(await file.slice(0, LIMITS.fileBytes + 1).arrayBuffer()));
    // Lets the same file be chosen again once it is mended.
    input.value = '';
    if ('value' in answer) onRead(answer.value);
    else onRefused([`${file.name} was not opened.`, ...answer.problems.map(describeProblem)]);
  };
  return (
    <>
      <button type="button" onClick={() => picker.current?.click()}>
        {label}
      </button>
      <input
        ref={picker}
        type="file"
        accept=".json,application/json"
        hidden
        onChange={(event) => open(event.currentTarget)}
      />
    </>
  );
}

export function Refusal({ lines }: { lines: string[] }): JSX.Element | null {
  if (lines.length === 0) return null;
  return (
    <div class="notice bad" role="alert">
      {lines.map((line) => (
        <p key={line}>{line}</p>
      ))}
    </div>
  );
}
