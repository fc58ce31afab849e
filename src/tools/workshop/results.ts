// A class's results, from the completion codes and progress files that its learners hand in.
import { csvFormatRows, groups } from 'd3';
import { sum } from '../../base/collections';
import { InputError, inputError } from '../../base/errors';
import { count, cutTo, listNames, quote } from '../../base/format';
import { countLines, endOfObject } from '../../base/json-objects';
import { textCell } from '../../base/printable';
import { decodeText, refuseArchive } from '../../base/text';
import { checkFileSize, parseJson, readJsonFile } from '../../scenario/json';
import { LIMITS } from '../../scenario/limits';
import { attemptKey, claimedBy, STANDARD_ID, solvedAnotherRevision } from './attempts';
import { plainForm } from './class-code';
import { type Code, codesIn, isCodeOf, markOf, plainName, solvedBy } from './completion-code';
import type { Workshop } from './entries';
import { readProgress } from './progress';

export interface Learner extends HandIn {
  /** Where each of their hand-ins was found. */
  places: string[];
}

export interface ClassResults {
  learners: Learner[];
  unread: Unread[];
  csv: string;
}

export function classResults(workshop: Workshop, sources: readonly Source[]): ClassResults {
  const { handIns, unread } = readHandIns(workshop, sources);
  // Files with no name are not one learner's.
  const learners = groups(handIns, ({ name }, index) => plainName(name) || index)
    .map(([, own]) => joined(own, workshop))
    .sort((a, b) => a.name.localeCompare(b.name, 'en', { numeric: true }));
  return { learners, unread, csv: resultsCsv(workshop, learners) };
}

function joined(handIns: (HandIn & { place: string })[], { pack }: Workshop): Learner {
  const name = handIns[0]?.name ?? '';
  const hints = handIns.flatMap((handIn) => handIn.hints ?? []);
  const notes = [
    ...new Set(handIns.flatMap((handIn) => handIn.notes)),
    ...(handIns.length > 1 ? [`${handIns.length} hand-ins under this name were joined.`] : []),
    ...(name === '' ? [`No name was entered in ${handIns[0]?.place}.`] : []),
  ];
  return {
    name,
    solved: pack.challenges.map((_, index) => handIns.some(({ solved }) => solved[index])),
    hints: hints.length > 0 ? Math.max(...hints) : null,
    notes,
    places: handIns.map(({ place }) => place),
  };
}

function resultsCsv({ pack, classCode }: Workshop, learners: Learner[]): string {
  const header = ['name', 'class', 'solved', 'core_solved', 'hints', 'from', 'notes'];
  const rows = learners.map(({ name, solved, hints, places, notes }) => [
    textCell(name),
    textCell(classCode),
    String(solved.filter(Boolean).length),
    String(pack.challenges.filter(({ core }, index) => core && solved[index]).length),
    String(hints ?? ''),
    textCell(places.join('; ')),
    textCell(notes.join(' ')),
    ...solved.map((done) => (done ? '1' : '0')),
  ]);
  const challenges = pack.challenges.map(({ id }, index) => `${index + 1}_${id}`);
  // Without the mark, Excel garbles accented names.
  return `\uFEFF${csvFormatRows([[...header, ...challenges], ...rows])}\n`;
}

// What a class hands in: lines with a name and a completion code, and progress files, pasted or dropped in any mix.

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

interface Reading {
  handIns: (HandIn & { place: string })[];
  unread: Unread[];
}

function readHandIns(workshop: Workshop, sources: readonly Source[]): Reading {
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

// One learner's result, from a completion code or a progress file. Each throws the reason if it cannot be counted.

const MAX_WORDS = 40;
const MAX_NAME_WORDS = 8;

interface HandIn {
  name: string;
  solved: boolean[];
  /** Hints opened. A code does not say. */
  hints: number | null;
  notes: string[];
}

/** The words of a line that the code was made under. Only those pass its check, so other columns do no harm. */
function nameFor(workshop: Workshop, code: Code, line: string): string | undefined {
  const rest = line.replace(code.text, '\t').trim();
  // A CSV doubles a quotation mark inside a name.
  return [...namesIn(rest), ...(rest.includes('""') ? namesIn(rest.replaceAll('""', '"')) : [])].find((name) =>
    isCodeOf(workshop, name, code),
  );
}

/** Every run of words, with and without the punctuation next to it, which may be part of a name. */
function namesIn(line: string): string[] {
  const words: RegExpExecArray[] = [];
  for (const word of line.matchAll(/[^\s\p{P}|<>]+/gu)) if (words.push(word) === MAX_WORDS) break;
  const runs = words.flatMap((first, index) =>
    words.slice(index, index + MAX_NAME_WORDS).flatMap((last) => {
      const [start, end] = [first.index, last.index + last[0].length];
      return [start, Math.max(0, start - 1)].flatMap((from) => [line.slice(from, end), line.slice(from, end + 1)]);
    }),
  );
  // A form may ask for the first and the last name apart, in either order.
  const joined = runs.flatMap((run) => {
    const cells = run.split(/"?[,;\t]\s*"?/);
    return cells.length === 2 ? [cells.join(' '), cells.toReversed().join(' ')] : [];
  });
  const names = [...runs, ...joined, line.replace(/,$/, ''), line].filter(
    (name) => name.length <= 2 * LIMITS.nameLength,
  );
  return [...new Set(names.map((name) => name.trim()))].filter(Boolean);
}

function handInOfCode(workshop: Workshop, code: Code, lines: string[]): HandIn {
  const name = lines.map((line) => nameFor(workshop, code, line)).find(Boolean);
  const mark = markOf(workshop);
  if (code.mark !== '' && code.mark !== mark)
    throw inputError(
      `${code.text} is for other challenges, or another revision of these. Load the file that they used.`,
    );
  const standard = { ...workshop, pack: { ...workshop.pack, id: STANDARD_ID } };
  if (!name && lines.some((line) => nameFor(standard, code, line)))
    throw inputError(`${code.text} is for the standard challenges, and another file is loaded. Go back to those.`);
  if (!name) {
    throw inputError(
      /\p{L}/u.test(lines.join('').replace(code.text, ''))
        ? `${code.text} does not fit this name in this class. Check the code, the class code, and the name as they typed it.`
        : `${code.text} has no name beside it.`,
    );
  }
  const doubt =
    workshop.pack.id === STANDARD_ID
      ? 'This code is for the standard set or from an earlier release, so it may not be for your edited copy.'
      : 'This code is from an earlier release, and does not say which revision was solved.';
  return { name, solved: solvedBy(code, workshop), hints: null, notes: code.mark === mark ? [] : [doubt] };
}

function handInOfProgress(workshop: Workshop, file: unknown): HandIn {
  const progress = readProgress(file);
  const kept = claimedBy(workshop, progress.attempts);
  const { challenges } = workshop.pack;
  const attempts = challenges.map((challenge) => kept[attemptKey(workshop, challenge)]);
  const name = progress.name.trim();
  const revised = challenges.flatMap((challenge, index) =>
    !attempts[index]?.solved && solvedAnotherRevision(kept, workshop, challenge) ? [String(index + 1)] : [],
  );
  if (!attempts.some(Boolean)) {
    const whose = name ? `The work of ${quote(name)}` : 'This work';
    if (plainForm(progress.classCode) !== workshop.classCode)
      throw inputError(
        `${whose} was done with ${progress.classCode ? `the class code ${quote(progress.classCode)}` : 'no class code'}, so it does not count for this class.`,
      );
    if (Object.keys(kept).length > 0)
      throw inputError(`${whose} is for other challenges, or another revision of these. Load the file that they used.`);
  }
  return {
    name,
    solved: attempts.map((attempt) => attempt?.solved ?? false),
    hints: sum(attempts.map((attempt) => attempt?.hints ?? 0)),
    notes: revised.length > 0 ? [`Not counted: another revision of ${listNames(revised, revised.length)}.`] : [],
  };
}
