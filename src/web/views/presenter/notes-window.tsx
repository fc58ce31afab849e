import { type ComponentChildren, render } from 'preact';
import { useEffect, useState } from 'preact/hooks';

const STYLE =
  'body { font: 20px/1.45 system-ui, sans-serif; margin: 1.2em; color-scheme: light } h1 { font-size: 1.3em } small { color: #525c70 } button { all: unset }';

let popup: Window | null = null;

export function closeNotes(): void {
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
export function useNotesWindow(content: ComponentChildren): { open(): void; blocked: boolean } {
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
