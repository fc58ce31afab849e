// Says which challenges a named learner solved. Anyone who reads this file can forge one: it catches slips and copying.
import { hashOf, plainForm } from './class-code';
import type { ChallengeSet, Workshop } from './entries';

/** A bit for each challenge, a check, and for a trainer's own challenges the mark of their revisions. An O is a 0. */
const CODE =
  /(?<![\p{L}\p{N}])KV[ \p{Pd}_]*([\da-fo]{1,8})[ \p{Pd}_]*([\da-fo]{6})(?:[ \p{Pd}_]*R([\da-fo]{4}))?(?![\p{L}\p{N}])/giu;
const APOSTROPHES = ["'", '’', '‘', 'ʼ', '`'];
const ANY_APOSTROPHE = new RegExp(`[${APOSTROPHES.join('')}´]`, 'g');

export interface Code {
  /** As it was written. */
  text: string;
  mask: string;
  check: string;
  /** Empty for the standard set, and in every code of the first release. */
  mark: string;
}

export function markOf({ revisions }: ChallengeSet): string {
  return revisions ? hashOf(revisions).slice(0, 4) : '';
}

/** Case, spaces, accents and the shape of an apostrophe do not count. */
export function plainName(name: string, apostrophe = "'"): string {
  return plainForm(name.replace(ANY_APOSTROPHE, apostrophe)).normalize('NFD').replace(/\p{M}/gu, '');
}

function checkOf({ pack, classCode }: Workshop, plain: string, mask: string, mark: string): string {
  return hashOf([mark ? `${pack.id}@${mark}` : pack.id, classCode, plain, mask]).slice(0, 6);
}

export function completionCode(workshop: Workshop, name: string, solved: readonly boolean[]): string {
  const mask = solved.reduce((bits, done, index) => (done ? bits | (1 << index) : bits), 0).toString(16);
  const mark = markOf(workshop);
  return `KV-${mask}-${checkOf(workshop, plainName(name), mask, mark)}${mark && `-R${mark}`}`.toUpperCase();
}

export function codesIn(line: string): Code[] {
  return Array.from(line.matchAll(CODE), ([text, ...parts]) => {
    const [mask = '', check = '', mark = ''] = parts.map((part) => part?.toLowerCase().replaceAll('o', '0'));
    return { text, mask, check, mark };
  });
}

/** Whether it was made under this name, in this class, for some revision of these challenges. */
export function isCodeOf(workshop: Workshop, name: string, { mask, check, mark }: Code): boolean {
  // The first release hashed the apostrophe that was typed, and lost one that was typed as an accent.
  const spellings = name.match(ANY_APOSTROPHE) ? [...APOSTROPHES, ''] : [''];
  return spellings.some((apostrophe) => checkOf(workshop, plainName(name, apostrophe), mask, mark) === check);
}

export function solvedBy({ mask }: Code, { pack }: ChallengeSet): boolean[] {
  return pack.challenges.map((_, index) => ((Number.parseInt(mask, 16) >> index) & 1) === 1);
}
