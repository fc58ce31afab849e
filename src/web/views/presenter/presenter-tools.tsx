import './presenter-tools.css';
import { type ComponentChildren, type JSX, render } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { useKeys } from '../../shell/hooks/use-keys';
import { useRootClass } from '../../shell/hooks/use-root-class';

/** Sets the whole page in large type, without its header. The notes last as long as that does, from slide to slide. */
export function usePresenting(on: boolean): void {
  useRootClass('presenting', on);
  useEffect(() => (on ? closeNotes : undefined), [on]);
}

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

const STYLE =
  'body { font: 20px/1.45 system-ui, sans-serif; margin: 1.2em; color-scheme: light } h1 { font-size: 1.3em } small { color: #525c70 } button { all: unset }';

let popup: Window | null = null;

function closeNotes(): void {
  popup?.close();
}

function openNotes(): void {
  if (popup && !popup.closed) {
    popup.focus();
    return;
  }
  popup = window.open('', '', 'popup,width=640,height=620');
  if (!popup) return;
  popup.document.title = 'Speaker notes';
  // A clicker's keys go to whichever window has the focus.
  popup.document.onkeydown = (event) => {
    if (!document.dispatchEvent(new KeyboardEvent('keydown', event))) event.preventDefault();
  };
  addEventListener('pagehide', closeNotes);
}

/** Draws into a second window from this one, which needs no server and so works from a file too. */
function useNotesWindow(content: ComponentChildren): { open(): void; blocked: boolean } {
  const [attempt, setAttempt] = useState({ blocked: false });
  useEffect(() => {
    if (!popup || popup.closed) return;
    render(
      <main>
        <style>{STYLE}</style>
        {content}
      </main>,
      popup.document.body,
    );
  });
  return {
    open() {
      openNotes();
      setAttempt({ blocked: !popup });
    },
    ...attempt,
  };
}
