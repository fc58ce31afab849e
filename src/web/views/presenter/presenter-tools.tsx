import type { ComponentChildren, JSX } from 'preact';
import { useState } from 'preact/hooks';
import { useKeys } from '../../shell/hooks/use-keys';
import { useNotesWindow } from './notes-window';

interface ToolsProps {
  title: string;
  say: string;
  /** The slide's own text, which the room does not see. */
  text?: ComponentChildren;
  /** While the room is being asked. */
  question?: string;
  next: string | undefined;
  onExit(): void;
}

/** Present only while presenting. */
export function PresenterTools({ title, say, text, question, next, onExit }: ToolsProps): JSX.Element {
  const [blank, setBlank] = useState(false);
  const notes = useNotesWindow(
    <>
      <h1>{title}</h1>
      {question && (
        <p>
          <b>Ask, take a show of hands, then press Next to reveal:</b> {question}
        </p>
      )}
      <p>{say}</p>
      <p>
        <small>{text}</small>
      </p>
      {next && (
        <p>
          <small>Next: {next}</small>
        </p>
      )}
    </>,
  );
  const toggleBlank = (): void => setBlank(!blank);
  // A clicker's other two buttons send F5, which would reload, and b or a full stop.
  useKeys({
    b: toggleBlank,
    '.': toggleBlank,
    n: notes.open,
    F5: () => void document.documentElement.requestFullscreen().catch(() => undefined),
  });
  return (
    <p class="row presenter-tools">
      {notes.blocked && (
        <span class="bad" role="alert">
          Allow pop-ups for the notes.
        </span>
      )}
      <button type="button" onClick={notes.open}>
        Notes
      </button>
      <button type="button" onClick={onExit}>
        Exit
      </button>
      {blank && <button type="button" class="blackout" aria-label="Show the slide again" onClick={toggleBlank} />}
    </p>
  );
}
