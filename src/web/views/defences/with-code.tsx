import type { JSX } from 'preact';

/** Flags, variables and fields are set as code. */
export function withCode(text: string): (string | JSX.Element)[] {
  return text
    .split(/(--[\w-]+(?: log| raise| sha256)?|\w+_\w+(?:=1)?)/)
    .map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part));
}
