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
  const open = async ([file]: File[]): Promise<void> => {
    if (!file) return;
    const answer = await read(await bytesToLimit(file));
    if ('value' in answer) onRead(answer.value);
    else onRefused([`${file.name} was not opened.`, ...answer.problems.map(describeProblem)]);
  };
  return <FilePicker label={label} accept=".json,application/json" onFiles={open} />;
}

interface FilePickerProps {
  label: string;
  accept?: string;
  multiple?: boolean;
  onFiles(files: File[]): void;
}

export function FilePicker({ label, accept, multiple, onFiles }: FilePickerProps): JSX.Element {
  const picker = useRef<HTMLInputElement>(null);
  return (
    <>
      <button type="button" onClick={() => picker.current?.click()}>
        {label}
      </button>
      <input
        ref={picker}
        type="file"
        accept={accept}
        multiple={multiple}
        hidden
        onChange={({ currentTarget: input }) => {
          if (input.files?.length) onFiles([...input.files]);
          // Lets the same file be chosen again once it is mended.
          input.value = '';
        }}
      />
    </>
  );
}

/** One byte past the limit is enough for the worker to refuse it. */
export async function bytesToLimit(file: File): Promise<Uint8Array> {
  return new Uint8Array(await file.slice(0, LIMITS.fileBytes + 1).arrayBuffer());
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
