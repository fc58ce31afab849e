// The files of a trace, their first rows, and how to read them.
import './replay-trace.css';
import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { printable } from '../../../base/printable';
import type { Choices } from '../../../tools/replay/read/choices';
import type { Preview } from '../../../tools/replay/read/preview';
import { FilePicker } from '../../shell/file-button';
import { lab, startJob } from '../../worker/client';
import { ReplayChoices } from './replay-choices';
import { type Setup, withMoreFiles, withoutFile } from './replay-setup';

interface Props {
  setup: Setup;
  asked: string[];
  onChange(setup: Setup): void;
}

export function ReplayTrace({ setup, asked, onChange }: Props): JSX.Element {
  const { files, choices, example } = setup;
  const [picked, pick] = useState<File>();
  const shown = picked && files.includes(picked) ? picked : files[0];
  const preview = usePreview(shown, choices);
  const [isOpen, setOpen] = useState(!example);
  useEffect(() => setOpen((open) => open || asked.length > 0), [asked.length]);
  return (
    <section class="card trace" aria-label="Trace">
      <div class="row">
        {files.map((file, index) => (
          <span key={index} class={`file ${files.length > 1 && file === shown ? 'shown' : ''}`}>
            <button type="button" class="plain" aria-pressed={file === shown} onClick={() => pick(file)}>
              {printable(file.name)}
            </button>
            <button
              type="button"
              class="plain"
              aria-label={`Remove ${file.name}`}
              onClick={() => onChange(withoutFile(setup, file))}
            >
              ×
            </button>
          </span>
        ))}
        {!example && (
          <FilePicker label="Add to this trace…" multiple onFiles={(more) => onChange(withMoreFiles(setup, more))} />
        )}
      </div>
      <details open={isOpen} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
        <summary>First rows, and how to read them</summary>
        {preview && <FirstRows preview={preview} />}
        <ReplayChoices
          choices={choices}
          preview={preview}
          asked={asked}
          onChange={(next) => onChange({ ...setup, choices: next })}
        />
      </details>
    </section>
  );
}

/** A file that cannot be previewed cannot be replayed either, and the replay says why. */
function usePreview(file: File | undefined, { columns, encoding }: Choices): Preview | undefined {
  const [latest, setLatest] = useState<{ file: File; preview?: Preview }>();
  useEffect(() => {
    if (!file) return undefined;
    let isWanted = true;
    void startJob(() => lab.previewTrace(file, { columns, encoding })).answer.then((answer) => {
      if (isWanted) setLatest({ file, preview: 'value' in answer ? answer.value : undefined });
    });
    return () => {
      isWanted = false;
    };
  }, [file, columns, encoding]);
  return latest?.file === file ? latest?.preview : undefined;
}

function FirstRows({ preview: { name, columns } }: { preview: Preview }): JSX.Element {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it.
    <section class="first-rows" tabIndex={0} aria-label={`The first rows of ${name}`}>
      <table>
        <thead>
          <tr>
            {columns.map(({ name, fields }) => (
              <th key={name} scope="col" class={fields.length > 0 ? 'used' : ''}>
                <b>{fields.join(', ')}</b>
                {printable(name)}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {columns[0]?.cells.map((_, row) => (
            <tr key={row}>
              {columns.map(({ name, cells, fields }) => (
                <td key={name} class={fields.length > 0 ? 'used' : 'quiet'}>
                  {cells[row] === null ? <i>not shown</i> : printable(cells[row] ?? '')}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </section>
  );
}
