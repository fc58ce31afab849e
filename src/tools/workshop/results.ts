// A class's results, from the completion codes and progress files that its learners hand in.
import { csvFormatRows, group, groups } from 'd3';
import { sum } from '../../base/collections';
import { InputError, inputError } from '../../base/errors';
import { count, cutTo, listNames, quote } from '../../base/format';
import { countLines, endOfObject } from '../../base/json-objects';
import { textCell } from '../../base/printable';
import { required } from '../../base/required';
import { decodeText, refuseArchive } from '../../base/text';
import { checkFileSize, parseJson, readJsonFile } from '../../scenario/json';
import { LIMITS } from '../../scenario/limits';
import { attemptKey, claimedBy, STANDARD_ID, solvedAnotherRevision } from './attempts';
import { plainForm } from './class-code';
import { type Code, codesIn, isCodeOf, markOf, solvedBy, spellingOf, withoutAccents } from './completion-code';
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
  const spellings = [...new Set(handIns.map(({ name }) => spellingOf(name)))];
  const accented = group(
    spellings.filter((each) => each !== withoutAccents(each)),
    withoutAccents,
  );
  // Jose is José, unless the class also has a Josè. Files with no name are not one learner's.
  const learnerOf = ({ name }: HandIn, index: number): string | number => {
    const [only, other] = accented.get(spellingOf(name)) ?? [];
    return (other ? undefined : only) ?? (spellingOf(name) || index);
  };
  const learners = groups(handIns, learnerOf)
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
const MAX_LINES_ABOVE = 6;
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
    noting(reading.unread, name, '', () => {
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

function noting(unread: Unread[], place: string, text: string, read: () => void): void {
  try {
    read();
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    unread.push({ place, text: cutTo(text, QUOTED_CHARACTERS), reason: error.message });
  }
}

interface Piece {
  line: number;
  text: string;
}

/** Lines that are not blank. A pasted progress file is one piece however many lines it has, and so is a row of a CSV. */
function piecesOf(source: string): Piece[] {
  const text = source.replace(/\r\n?/g, '\n');
  const pieces: Piece[] = [];
  const nextLine = /(?=\S)(?:(?<=^|[,;\t])"[^"]*(?:""[^"]*)*"(?=[,;\t]|$)|[^\n,;\t]+|[,;\t])+/gm;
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
  const pieces = piecesOf(whole).map((piece) => ({ ...piece, codes: codesIn(piece.text), unread: [] as Unread[] }));
  const isChatter = (index: number): boolean =>
    pieces[index]?.codes.length === 0 && !pieces[index].text.startsWith('{');
  for (const [index, { line, text, codes, unread }] of pieces.entries()) {
    const place = `${source}, line ${line}`;
    const take = (read: () => HandIn): void =>
      noting(unread, place, text, () => void reading.handIns.push({ ...read(), place }));
    // A chat puts the sender's name above the code, and maybe a time and a greeting between them.
    const lines = [text];
    while (lines.length <= MAX_LINES_ABOVE && isChatter(index - lines.length))
      lines.push(pieces[index - lines.length]?.text ?? '');
    const takeCode = (readings: Code[]): HandIn => {
      const handIn = handInOfCode(workshop, readings, lines);
      const heading = lines.findIndex((each) => spellingOf(each).includes(spellingOf(handIn.name)));
      for (const above of pieces.slice(index - heading, index)) above.unread = [];
      return handIn;
    };
    if (text.startsWith('{')) take(() => handInOfProgress(workshop, parseJson(text)));
    else if (codes.length > 0) for (const readings of codes) take(() => takeCode(readings));
    else if (!(index === 0 && HEADER.test(text)))
      unread.push({ place, text: cutTo(text, QUOTED_CHARACTERS), reason: whyNoCode(text) });
  }
  reading.unread.push(...pieces.flatMap(({ unread }) => unread));
}

function whyNoCode(text: string): string {
  if (/kvlab\{/i.test(text)) return 'That is one challenge’s flag. Ask for the completion code, under the challenges.';
  return /\bKV\p{Pd}/iu.test(text)
    ? 'The code is cut short or mistyped. After KV it has digits and the letters A to F, as in KV-2B-04C7E1.'
    : 'No completion code here.';
}

// One learner's result, from a completion code or a progress file. Each throws the reason if it cannot be counted.

/** At each end of a line. A form's comments may stand before the name, or after it. */
const MAX_WORDS = 60;
const MAX_NAME_WORDS = 8;
const MAX_ROW_CHARACTERS = 100_000;
const BETWEEN_CELLS = /"?[,;\t]\s*"?/;

interface HandIn {
  name: string;
  solved: boolean[];
  /** Hints opened. A code does not say. */
  hints: number | null;
  notes: string[];
}

/** The words of a line that the code was made under. Only those pass its check, so other columns do no harm. */
function nameFor(workshop: Workshop, code: Code, line: string): string | undefined {
  if (code.name && isCodeOf(workshop, code.name, code)) return code.name;
  const rest = line.replace(code.text, '\t').trim();
  // A CSV doubles a quotation mark inside a name.
  return [...namesIn(rest), ...(rest.includes('""') ? namesIn(rest.replaceAll('""', '"')) : [])].find((name) =>
    isCodeOf(workshop, name, code),
  );
}

/** Every run of words, with and without the punctuation next to it, which may be part of a name. */
function namesIn(line: string): string[] {
  const all = [...line.slice(0, MAX_ROW_CHARACTERS).matchAll(/[^\s\p{P}|<>]+/gu)];
  const words = all.length > 2 * MAX_WORDS ? all.toSpliced(MAX_WORDS, all.length - 2 * MAX_WORDS) : all;
  const runs = words.flatMap((first, index) =>
    words.slice(index, index + MAX_NAME_WORDS).flatMap((last) => {
      const [start, end] = [first.index, last.index + last[0].length];
      return [start, Math.max(0, start - 1)].flatMap((from) => [line.slice(from, end), line.slice(from, end + 1)]);
    }),
  );
  // A form may ask for the first and the last name apart, in either order.
  const joined = runs.flatMap((run) => {
    const parts = run.split(BETWEEN_CELLS);
    return parts.length === 2 ? [parts.join(' '), parts.toReversed().join(' ')] : [];
  });
  const cells = line
    .slice(0, MAX_ROW_CHARACTERS)
    .split(BETWEEN_CELLS)
    .slice(0, 10 * MAX_WORDS);
  const names = [...runs, ...joined, ...cells, line.replace(/,$/, ''), line].filter(
    (name) => name.length <= 2 * LIMITS.nameLength,
  );
  return [...new Set(names.map((name) => name.trim()))].filter(Boolean);
}

function findName(workshop: Workshop, readings: Code[], lines: string[]): { code: Code; name: string } | undefined {
  for (const line of lines) {
    for (const code of readings) {
      const name = nameFor(workshop, code, line);
      if (name) return { code, name };
    }
  }
  return undefined;
}

function handInOfCode(workshop: Workshop, readings: Code[], lines: string[]): HandIn {
  const { code = required(readings[0], 'code'), name } = findName(workshop, readings, lines) ?? {};
  const mark = markOf(workshop);
  if (code.mark !== '' && code.mark !== mark)
    throw inputError(
      `${code.text} is for other challenges, or another revision of these. Load the file that they used.`,
    );
  const standard = { ...workshop, pack: { ...workshop.pack, id: STANDARD_ID } };
  if (!name && workshop.pack.id !== STANDARD_ID && findName(standard, readings, lines))
    throw inputError(`${code.text} is for the standard challenges, and another file is loaded. Go back to those.`);
  if (!name && code.name)
    throw inputError(
      `The code of ${quote(code.name)} does not fit this class. Check the class code, and that it is whole.`,
    );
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
