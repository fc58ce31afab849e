// Takes off what terminals, Docker and Kubernetes add to a log's lines.

export interface LogLine {
  line: number;
  /** The container or pod that the prefix names. It keeps nodes apart, and is never shown. */
  stream: string;
  text: string;
}

// biome-ignore lint/suspicious/noControlCharactersInRegex: colour codes start with one.
const COLOUR = /\u001b\[[0-9;]*[A-Za-z]/g;
const ENGINE_TIME = /\[\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d[^\]]{0,80}\] ?|\[\d\d:\d\d:\d\d[^\]]{0,80}\] ?/;
const STREAM = /^\s*(?:([\w.-]{1,200})\s+\| |\[(pod\/[^\]\s]{1,300})\] |\(\w+ pid=(\d+)[^)]{0,60}\) )/;
const MAX_PREFIX_CHARACTERS = 400;

/** A progress bar redraws its line, and the next message follows the last carriage return. */
export function unwrap(raw: string, line: number): LogLine {
  const plain = raw.replace(COLOUR, '').trimEnd();
  const [prefix = '', ...names] = plain.match(STREAM) ?? [];
  const rest = plain.slice(Math.max(prefix.length, plain.lastIndexOf('\r') + 1));
  const time = ENGINE_TIME.exec(rest.slice(0, MAX_PREFIX_CHARACTERS));
  return { line, stream: names.join(''), text: (time ? rest.slice(time.index + time[0].length) : rest).trimStart() };
}
