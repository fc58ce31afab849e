// Cuts a file into the pieces worth reading: JSON documents, launch commands and single lines of a log.
import { inputError } from '../../base/errors';
import { count } from '../../base/format';
import { countLines, endOfObject } from '../../base/json-objects';
import { type Document, readDocument } from './documents';
import { type LogLine, unwrap } from './lines';

export type Piece =
  | (Exclude<Document, { kind: 'log' }> & { line: number })
  | { kind: 'command'; lines: LogLine[]; launch: LogLine }
  | { kind: 'message'; logged: LogLine };

/** `next` is the start of the line after it. */
type RawLine = { kind: 'raw'; raw: string; line: number; next: string };

const MAX_COMMAND_LINES = 1_000;
const PEEK_CHARACTERS = 300;
/** Most of a log is other things. Only lines with one of these are looked at closely. */
const OF_INTEREST =
  /sglang|server_args=|max_total_num_tokens|KV cache|Memory pool end|allowed length|install_canary|concurrency for|blocks:|vLLM API|LLM engine|(Prefill|Decode) batch/i;
const LAUNCH = /\bsglang(?:\.launch_server|["']?,?\s+["']?serve)\b/;
/** More of a command that has no backslashes, as in YAML. */
const MORE_ARGUMENTS = /^[ \t]*(-[ \t]+(?![\w-]+:\s)|["']?--\w|args:|["'][^"'\n]*["'],?[ \t]*(\r?\n|$))/;
const JSON_START = /^\s*(\[\s*)?\{\s*("|$)/;
const KNOWN_FIELD =
  /"(max_total_num_tokens|max_req_input_len|disaggregation_mode|max_model_len|prefillPoolTokens|lanes)"\s*:/;

export function* piecesOf(text: string): Iterable<Piece> {
  let lines: LogLine[] = [];
  for (const item of linesAndDocuments(text)) {
    if (item.kind !== 'raw') {
      yield item;
      continue;
    }
    const { raw, line, next } = item;
    const hasBackslash = raw.trimEnd().endsWith('\\');
    if (!hasBackslash && lines.length === 0 && !OF_INTEREST.test(raw)) continue;
    lines.push(unwrap(raw, line));
    const launch = lines.find((part) => LAUNCH.test(part.text) && !/^(#|File ")/.test(part.text));
    const continues = hasBackslash || (launch && MORE_ARGUMENTS.test(next));
    if (continues && next !== '' && lines.length < MAX_COMMAND_LINES) continue;
    if (launch) yield { kind: 'command', lines, launch };
    else yield* lines.map((logged) => ({ kind: 'message' as const, logged }));
    lines = [];
  }
}

function* linesAndDocuments(text: string): Iterable<RawLine | Extract<Piece, { line: number }>> {
  const endOf = (part: string, from: number): number => (text.indexOf(part, from) + 1 || text.length + 1) - 1;
  for (let start = 0, line = 1, end = -1, brokenUntil = 0; start < text.length; ) {
    if (end < start) end = endOf('\n', start);
    const raw = text.slice(start, end);
    const next = text.slice(end + 1, end + PEEK_CHARACTERS);
    const objectEnd =
      start >= brokenUntil && JSON_START.test(raw) ? endOfObject(text, start + raw.indexOf('{')) : undefined;
    if (objectEnd === null) brokenUntil = endOf('\n{', end);
    if (objectEnd === null && KNOWN_FIELD.test(text.slice(start, brokenUntil))) {
      throw inputError(`Line ${count(line)}: the JSON that starts here is cut off. Save or paste all of it.`);
    }
    if (!objectEnd) {
      yield { kind: 'raw', raw, line, next };
      [start, line] = [end + 1, line + 1];
      continue;
    }
    const json = text.slice(start + raw.indexOf('{'), objectEnd);
    const document = KNOWN_FIELD.test(json) || OF_INTEREST.test(json) ? readDocument(json, line) : null;
    if (document)
      yield document.kind === 'log' ? { kind: 'raw', raw: document.message, line, next: '' } : { ...document, line };
    // Another object may follow on the same line.
    [start, line] = [objectEnd, line + countLines(text, start, objectEnd)];
  }
}
