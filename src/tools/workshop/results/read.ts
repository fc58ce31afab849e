// What a class hands in: lines with a name and a completion code, and progress files, pasted or dropped in any mix.
import { InputError, inputError } from '../../../base/errors';
import { count, cutTo } from '../../../base/format';
import { countLines, endOfObject } from '../../../base/json-objects';
import { decodeText, refuseArchive } from '../../../base/text';
import { checkFileSize, parseJson, readJsonFile } from '../../../scenario/json';
import { codesIn } from '../completion-code';
import type { Workshop } from '../entries';
import { type HandIn, handInOfCode, handInOfProgress, nameFor } from './hand-in';

const MAX_LINES = 2_000;
const QUOTED_CHARACTERS = 120;
const HEADER = /^(?=.*\bname\b)(?=.*\bcode\b)\D*[,;\t]\D*$/i;

export interface Source {
  name: string;
  bytes: Uint8Array;
}

/** Something that was given and is not in the table, with the reason. */
export interface Unread {
  place: string;
  text: string;
  reason: string;
}

export interface Reading {
  handIns: (HandIn & { place: string })[];
  unread: Unread[];
}

export function readHandIns(workshop: Workshop, sources: readonly Source[]): Reading {
  const reading: Reading = { handIns: [], unread: [] };
  for (const { name, bytes } of sources) {
    noting(reading, name, '', () => {
      checkFileSize(bytes.length);
      const text = decodeText(bytes);
      refuseArchive(text);
      if (text.trim() === '') throw inputError('The file is empty.');
      if (/\.json$/i.test(name))
        reading.handIns.push({ ...handInOfProgress(workshop, readJsonFile(bytes)), place: name });
      else readText(workshop, name, text, reading);
    });
  }
  return reading;
}

function noting(reading: Reading, place: string, text: string, read: () => void): void {
  try {
    read();
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    reading.unread.push({ place, text: cutTo(text, QUOTED_CHARACTERS), reason: error.message });
  }
}

interface Piece {
  line: number;
  text: string;
}

/** Lines that are not blank. A pasted progress file is one piece, however many lines it has. */
function piecesOf(source: string): Piece[] {
  const text = source.replace(/\r\n?/g, '\n');
  const pieces: Piece[] = [];
  const nextLine = /\S[^\n]*/g;
  let [line, counted] = [1, 0];
  for (let found = nextLine.exec(text); found; found = nextLine.exec(text)) {
    if (pieces.length === MAX_LINES) throw inputError(`It has over ${count(MAX_LINES)} lines. Give it in parts.`);
    line += countLines(text, counted, found.index);
    counted = found.index;
    if (found[0].startsWith('{')) nextLine.lastIndex = endOfObject(text, found.index) ?? nextLine.lastIndex;
    pieces.push({ line, text: text.slice(found.index, nextLine.lastIndex).trim() });
  }
  return pieces;
}

function readText(workshop: Workshop, source: string, whole: string, reading: Reading): void {
  const pieces = piecesOf(whole).map((piece) => ({ ...piece, codes: codesIn(piece.text) }));
  // A chat puts the sender's name on a line of its own, above the code.
  const namesNext = (index: number): boolean => {
    const [here, next] = [pieces[index], pieces[index + 1]];
    if (!here || !next || here.codes.length > 0 || here.text.startsWith('{')) return false;
    return next.codes.some((code) => !nameFor(workshop, code, next.text) && nameFor(workshop, code, here.text));
  };
  let above = '';
  for (const [index, { line, text, codes }] of pieces.entries()) {
    const place = `${source}, line ${line}`;
    const take = (read: () => HandIn): void =>
      noting(reading, place, text, () => void reading.handIns.push({ ...read(), place }));
    const heads = namesNext(index);
    if (text.startsWith('{')) take(() => handInOfProgress(workshop, parseJson(text)));
    else if (codes.length > 0) for (const code of codes) take(() => handInOfCode(workshop, code, [text, above]));
    else if (!heads && !(index === 0 && HEADER.test(text)))
      reading.unread.push({ place, text: cutTo(text, QUOTED_CHARACTERS), reason: whyNoCode(text) });
    above = heads ? text : '';
  }
}

function whyNoCode(text: string): string {
  if (/kvlab\{/i.test(text)) return 'That is one challenge’s flag. Ask for the completion code, under the challenges.';
  return /\bKV\p{Pd}/iu.test(text)
    ? 'The code is cut short or mistyped. After KV it has digits and the letters A to F, as in KV-2B-04C7E1.'
    : 'No completion code here.';
}
