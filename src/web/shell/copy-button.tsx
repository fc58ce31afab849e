import type { JSX } from 'preact';

/** `onDone` gets a sentence that says whether it worked. */
export function CopyButton({
  noun,
  text,
  onDone,
}: {
  noun: string;
  text: string;
  onDone(outcome: string): void;
}): JSX.Element {
  const copy = async (): Promise<void> => {
    try {
      await navigator.clipboard.writeText(text);
      onDone('Copied.');
    } catch {
      onDone('The browser would not copy it. Select it and copy it yourself.');
    }
  };
  return (
    <button type="button" class="primary" onClick={copy}>
      Copy {noun}
    </button>
  );
}
