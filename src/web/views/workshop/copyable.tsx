import './copyable.css';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';

/** A flag or a code to hand in. */
export function Copyable({ text, label }: { text: string; label: string }): JSX.Element {
  const [outcome, setOutcome] = useState({ of: '', words: '' });
  const copy = async (): Promise<void> => {
    try {
      await navigator.clipboard.writeText(text);
      setOutcome({ of: text, words: 'Copied.' });
    } catch {
      setOutcome({ of: text, words: 'Select it and copy it yourself.' });
    }
  };
  return (
    <span class="row copyable">
      <code>{text}</code>
      <button type="button" onClick={copy}>
        {label}
      </button>
      <small aria-live="polite">{outcome.of === text && outcome.words}</small>
    </span>
  );
}
