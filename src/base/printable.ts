/** Control characters, line and paragraph separators, marks that reorder text, and what XML cannot hold. */
const UNSAFE = /[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\p{Bidi_Control}\uFFFE\uFFFF]/gu;
const SHORT_ESCAPES: Record<string, string> = { '\n': '\\n', '\r': '\\r', '\t': '\\t' };

/** Users' text as one inert line: it cannot move the cursor, set a colour, turn text round or fake a line of ours. */
export function printable(text: string): string {
  return text.replace(
    UNSAFE,
    (character) => SHORT_ESCAPES[character] ?? `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

/** Users' text in a cell. A spreadsheet runs one that starts like a formula, unless an apostrophe comes first. */
export function textCell(text: string): string {
  const visible = printable(text.replace(/\p{Cc}/gu, ' '));
  return /^\s*[=+\-@＝＋－＠]/.test(visible) ? `'${visible}` : visible;
}
