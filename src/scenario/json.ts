import { printParseErrorCode, visit } from 'jsonc-parser';
import { inputError } from '../base/errors';
import { count, quote } from '../base/format';
import { decodeText, refuseArchive } from '../base/text';
import { LIMITS } from './limits';

const MAX_DEPTH = 64;

const SYNTAX_MENDS: Record<string, string> = {
  CommaExpected: 'a comma is missing before this',
  ColonExpected: 'a colon is missing before this',
  CloseBraceExpected: 'a closing } is missing',
  CloseBracketExpected: 'a closing ] is missing',
  PropertyNameExpected: 'expected a field name in double quotes (is there a comma too many?)',
  ValueExpected: 'expected a value (is there a comma too many?)',
  InvalidSymbol: 'unexpected text; names and text need straight double quotes',
  InvalidCommentToken: 'JSON has no comments; remove this one',
  UnexpectedEndOfString: 'this text has no closing quote; write a line break as \\n',
  InvalidCharacter: 'this text holds a raw control character; write a tab as \\t',
  InvalidEscapeCharacter: 'unknown escape; write a backslash as \\\\',
  EndOfFileExpected: 'there is more after the closing bracket',
};

export function checkFileSize(bytes: number, limitBytes: number = LIMITS.fileBytes): void {
  if (bytes > limitBytes) throw inputError(`The file is over the limit of ${count(limitBytes / 2 ** 20)} MiB.`);
}

export function readJsonFile(bytes: Uint8Array): unknown {
  // Version 1 files may be UTF-16 with no mark. JSON starts in ASCII, so its zero byte gives the order (RFC 4627).
  const text = decodeText(bytes, ['utf-16be', 'utf-16le'][bytes.subarray(0, 2).indexOf(0)]);
  refuseArchive(text);
  return parseJson(text);
}

/** Like JSON.parse, but names the line of a mistake, and refuses a field given twice, which would be lost. */
export function parseJson(source: string): unknown {
  const text = source.replace(/^\uFEFF/, '');
  if (text.trim() === '') throw inputError('The file is empty.');
  const open: Set<string>[] = [];
  const fail = (line: number, column: number, message: string): never => {
    throw inputError(`Line ${line + 1}, column ${column + 1}: ${message}.`);
  };
  const enter = (_offset: number, _length: number, line: number, column: number): void => {
    if (open.push(new Set()) > MAX_DEPTH) fail(line, column, `brackets nest more than ${MAX_DEPTH} deep`);
  };
  const leave = (): void => void open.pop();
  visit(
    text,
    {
      onObjectBegin: enter,
      onArrayBegin: enter,
      onObjectEnd: leave,
      onArrayEnd: leave,
      onObjectProperty(key, _offset, _length, line, column) {
        if (open.at(-1)?.has(key)) fail(line, column, `the field ${quote(key)} is given twice; remove one`);
        open.at(-1)?.add(key);
      },
      onError(code, offset, length, line, column) {
        if (open.length > 0 && text.slice(offset + length).trim() === '' && !/[\]}]\s*$/.test(text.slice(offset)))
          fail(line, column, 'not valid JSON: the file ends early. Was it cut off?');
        fail(line, column, `not valid JSON: ${SYNTAX_MENDS[printParseErrorCode(code)] ?? 'this value is malformed'}`);
      },
    },
    { disallowComments: true },
  );
  try {
    return JSON.parse(text);
  } catch (error) {
    throw inputError(`Not valid JSON: ${(error as Error).message}`);
  }
}
