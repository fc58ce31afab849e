import './editor.css';
import type { JSX } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { createEditor, type PrismEditor } from 'prism-code-editor';
import { defaultKeymap, editHistory, editorCommands, setIgnoreTab } from 'prism-code-editor/commands';
import 'prism-code-editor/languages/clike';
import 'prism-code-editor/layout.css';
import 'prism-code-editor/prism/languages/javascript';

export interface EditorProps {
  label: string;
  value: string;
  /** Counted from 1. */
  errorLine?: number;
  onChange(value: string): void;
  /** On Ctrl+Enter. */
  onSubmit?(): void;
}

// Tab goes to the next control, as it does everywhere else on the page.
setIgnoreTab(true);

/** For JavaScript. */
export function Editor(props: EditorProps): JSX.Element {
  const { label, value, errorLine } = props;
  const box = useRef<HTMLDivElement>(null);
  const editor = useRef<PrismEditor | null>(null);
  const latest = useRef(props);
  latest.current = props;
  useLayoutEffect(() => {
    const submit = (): boolean => {
      latest.current.onSubmit?.();
      return true;
    };
    const onUpdate = (typed: string): void => {
      // A text area turns a file's CRLF into LF, and that is no edit.
      if (typed !== latest.current.value.replace(/\r\n?/g, '\n')) latest.current.onChange(typed);
    };
    const made = createEditor(
      box.current,
      { language: 'javascript', value, wordWrap: true, onUpdate },
      editorCommands({ ...defaultKeymap, 'Mod+Enter': submit }),
      editHistory(),
    );
    editor.current = made;
    return () => made.remove();
  }, []);
  useLayoutEffect(() => {
    if (!editor.current) return;
    if (editor.current.value !== value) editor.current.setOptions({ value });
    const { textarea, lines } = editor.current;
    textarea.setAttribute('aria-label', label);
    for (const [index, line] of [...lines].entries()) line.classList.toggle('error-line', index === errorLine);
  });
  return <div ref={box} class="editor" />;
}
