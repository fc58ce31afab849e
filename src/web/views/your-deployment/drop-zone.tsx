import './drop-zone.css';
import type { ComponentChildren, JSX } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { FilePicker } from '../../shell/file-button';

interface DropZoneProps {
  label: string;
  onFiles(files: File[]): void;
  /** More buttons. */
  children: ComponentChildren;
}

/** A paste is read at once and never shown, as it may hold keys and the screen may be shared. */
export function DropZone({ label, onFiles, children }: DropZoneProps): JSX.Element {
  const pastes = useRef(0);
  const [typed, setTyped] = useState('');
  const [over, setOver] = useState(false);
  const take = (files: FileList | null | undefined, text = ''): void => {
    if (files?.length) onFiles([...files]);
    else if (text.trim() !== '') onFiles([new File([text], `Paste ${++pastes.current}`)]);
  };
  const latest = useRef(take);
  latest.current = take;
  // A drop that missed the box would have the browser open the log in place of the page.
  useLayoutEffect(() => {
    const listening = new AbortController();
    const on = (type: 'dragover' | 'dragleave' | 'drop', act: (event: DragEvent) => void): void =>
      addEventListener(
        type,
        (event) => {
          event.preventDefault();
          act(event);
        },
        listening,
      );
    on('dragover', () => setOver(true));
    on('dragleave', () => setOver(false));
    on('drop', ({ dataTransfer }) => {
      setOver(false);
      latest.current(dataTransfer?.files, dataTransfer?.getData('text'));
    });
    return () => listening.abort();
  }, []);
  return (
    <div class={`drop-zone ${over ? 'over' : ''}`}>
      <textarea
        aria-label={label}
        placeholder={label}
        rows={2}
        spellcheck={false}
        autocomplete="off"
        value={typed}
        onInput={(event) => setTyped(event.currentTarget.value)}
        onPaste={(event) => {
          event.preventDefault();
          take(event.clipboardData?.files, event.clipboardData?.getData('text'));
        }}
      />
      <div class="row">
        {typed !== '' && (
          <button
            type="button"
            class="primary"
            onClick={() => {
              take(null, typed);
              setTyped('');
            }}
          >
            Read it
          </button>
        )}
        <FilePicker label="Choose files…" multiple onFiles={onFiles} />
        {children}
      </div>
    </div>
  );
}
