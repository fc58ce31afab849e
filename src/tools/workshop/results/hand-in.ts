// One learner's result, from a completion code or a progress file. Each throws the reason if it cannot be counted.
import { sum } from '../../../base/collections';
import { inputError } from '../../../base/errors';
import { listNames, quote } from '../../../base/format';
import { LIMITS } from '../../../scenario/limits';
import { attemptKey, claimedBy, STANDARD_ID, solvedAnotherRevision } from '../attempts';
import { plainForm } from '../class-code';
import { type Code, isCodeOf, markOf, solvedBy } from '../completion-code';
import type { Workshop } from '../entries';
import { readProgress } from '../progress';

const MAX_WORDS = 40;
const MAX_NAME_WORDS = 8;

export interface HandIn {
  name: string;
  solved: boolean[];
  /** Hints opened. A code does not say. */
  hints: number | null;
  notes: string[];
}

/** The words of a line that the code was made under. Only those pass its check, so other columns do no harm. */
export function nameFor(workshop: Workshop, code: Code, line: string): string | undefined {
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

export function handInOfCode(workshop: Workshop, code: Code, lines: string[]): HandIn {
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

export function handInOfProgress(workshop: Workshop, file: unknown): HandIn {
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
