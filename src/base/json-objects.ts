// Finds JSON objects inside a longer text, which no parser of whole documents will do.

const MAX_DEPTH = 64;
const JSON_PARTS = /"[^"\\\n]*(?:\\.[^"\\\n]*){0,10000}"|\n\{|[[\]{}]/g;

/** Where the object that opens at `start` ends, or null if it is cut off. The next unindented one ends the search. */
export function endOfObject(text: string, start: number): number | null {
  let depth = 0;
  JSON_PARTS.lastIndex = start;
  for (let part = JSON_PARTS.exec(text); part && part[0] !== '\n{' && depth < MAX_DEPTH; part = JSON_PARTS.exec(text)) {
    if ('[{'.includes(part[0])) depth++;
    if (']}'.includes(part[0]) && --depth === 0) return JSON_PARTS.lastIndex;
  }
  return null;
}

export function countLines(text: string, from: number, to: number): number {
  return text.slice(from, to).split('\n').length - 1;
}
