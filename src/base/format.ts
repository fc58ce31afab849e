/** A user's value, short enough to quote. */
export function quote(value: unknown): string {
  if (Array.isArray(value)) return 'a list';
  if (typeof value === 'object' && value !== null) return 'an object';
  const text = typeof value === 'string' ? JSON.stringify(value) : String(value);
  return text.length > 60 ? `${text.slice(0, 57)}…` : text;
}

/** Cuts between characters, and marks the cut. */
export function cutTo(text: string, most: number): string {
  const characters = [...text];
  return characters.length > most ? `${characters.slice(0, most - 1).join('')}…` : text;
}

export function count(amount: number): string {
  return amount.toLocaleString('en-US');
}

export function plural(amount: number, noun: string): string {
  return `${count(amount)} ${noun}${amount === 1 ? '' : 's'}`;
}

export function capitalise(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

export function listNames(names: readonly string[], most = 4): string {
  const shown = names.length > most ? [...names.slice(0, most - 1), `${names.length - most + 1} more`] : names;
  return new Intl.ListFormat('en-GB').format(shown);
}

export function megabytes(bytes: number): string {
  return `${count(Math.max(1, Math.round(bytes / 1e6)))} MB`;
}

const SPACED: Record<string, string> = { '{': '{ ', '}': ' }', ',': ', ' };
/** A string is matched whole, so that the marks inside it are left alone. */
const KEY_STRING_OR_MARK = /"(\w+)":|"(?:[^"\\]|\\.)*"|[{},]/g;

/** JSON as a programmer would write it, cut to a few lines. */
export function asCode(value: unknown): string {
  const spaced = (found: string, key?: string): string => (key ? `${key}: ` : (SPACED[found] ?? found));
  return cutTo(JSON.stringify(value).replace(KEY_STRING_OR_MARK, spaced), 300);
}
