import { type ComponentChildren, render } from 'preact';
import { useEffect, useState } from 'preact/hooks';

const STYLE =
  'body { font: 20px/1.45 system-ui, sans-serif; margin: 1.2em; color-scheme: light } h1 { font-size: 1.3em } small { color: #525c70 }';

/** Draws into a second window from this one, which needs no server and so works from a file too. */
export function useNotesWindow(content: ComponentChildren): { open(): void; blocked: boolean } {
  const [popup, setPopup] = useState<Window | null | undefined>();
  useEffect(() => {
    if (popup && !popup.closed)
      render(
        <main>
          <style>{STYLE}</style>
          {content}
        </main>,
        popup.document.body,
      );
  });
  useEffect(() => {
    if (!popup) return undefined;
    popup.document.title = 'Speaker notes';
    // A clicker's keys go to whichever window has the focus.
    popup.document.onkeydown = (event) => {
      if (!document.dispatchEvent(new KeyboardEvent('keydown', event))) event.preventDefault();
    };
    const close = (): void => popup.close();
    addEventListener('pagehide', close);
    return () => {
      removeEventListener('pagehide', close);
      close();
    };
  }, [popup]);
  return {
    open: () => (popup && !popup.closed ? popup.focus() : setPopup(window.open('', '', 'popup,width=640,height=620'))),
    blocked: popup === null,
  };
}
