import './copyable.css';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';

/** A flag or a code to hand in. `copied` is what goes to the clipboard, where that is more than is shown. */
export function Copyable({
  text,
  copied = text,
  label,
}: {
  text: string;
  copied?: string;
  label: string;
}): JSX.Element {
  const [outcome, setOutcome] = useState({ of: '', words: '' });
  const copy = async (): Promise<void> => {
    try {
      await navigator.clipboard.writeText(copied);
      setOutcome({ of: copied, words: 'Copied.' });
    } catch {
      setOutcome({ of: copied, words: 'Select it and copy it yourself.' });
    }
  };
  return (
    <span class="row copyable">
      <code>{text}</code>
      <button type="button" onClick={copy}>
        {label}
      </button>
      <small aria-live="polite">{outcome.of === copied && outcome.words}</small>
    </span>
  );
}
