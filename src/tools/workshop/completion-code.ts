// Says which challenges a named learner solved. Anyone who reads this file can forge one: it catches slips and copying.
import { fromBase32, toBase32 } from '@exodus/bytes/base32.js';
import { hashOf, plainForm } from './class-code';
import type { ChallengeSet, Workshop } from './entries';

/**
 * A bit for each challenge, a check, for a trainer's own challenges the mark of their revisions, and the learner's name in
 * base32. Codes from earlier releases have no name. Before the name, an O is a 0.
 */
const CODE =
  /(?<![\p{L}\p{N}])(KV[ \p{Pd}_]*([\da-fo]{1,8})[ \p{Pd}_]*([\da-fo]{6}))(?:[ \p{Pd}_]*R([\da-fo]{4}))?(?:\p{Pd}N([a-z2-7]+))?(?![\p{L}\p{N}])/giu;
const APOSTROPHES = ["'", '’', '‘', 'ʼ', '`'];
const ANY_APOSTROPHE = new RegExp(`[${APOSTROPHES.join('')}´]`, 'g');

export interface Code {
  /** As it was written. */
  text: string;
  mask: string;
  check: string;
  /** Empty for the standard set, and in every code of the first release. */
  mark: string;
  /** The name that it carries, which has yet to pass its check. */
  name?: string;
}

export function markOf({ revisions }: ChallengeSet): string {
  return revisions ? hashOf(revisions).slice(0, 4) : '';
}

/** Case, spaces and the shape of an apostrophe do not count. */
export function spellingOf(name: string): string {
  return plainForm(name.replace(ANY_APOSTROPHE, "'"));
}

/** For Latin letters only. In other scripts a mark is often a vowel, or makes another letter. */
export function withoutAccents(name: string): string {
  return spellingOf(name)
    .normalize('NFD')
    .replace(/(?<=\p{Script=Latin})\p{M}+/gu, '')
    .normalize();
}

/** What a code's check is made from. Codes that were issued depend on it. */
function plainName(name: string, apostrophe = "'"): string {
  return plainForm(name.replace(ANY_APOSTROPHE, apostrophe)).normalize('NFD').replace(/\p{M}/gu, '');
}

function checkOf({ pack, classCode }: Workshop, plain: string, mask: string, mark: string): string {
  return hashOf([mark ? `${pack.id}@${mark}` : pack.id, classCode, plain, mask]).slice(0, 6);
}

export function completionCode(workshop: Workshop, name: string, solved: readonly boolean[]): string {
  const mask = solved.reduce((bits, done, index) => (done ? bits | (1 << index) : bits), 0).toString(16);
  const mark = markOf(workshop);
  const carried = toBase32(new TextEncoder().encode(name), { padding: false });
  return `KV-${mask}-${checkOf(workshop, plainName(name), mask, mark)}${mark && `-R${mark}`}-N${carried}`.toUpperCase();
}

/** Each code as its possible readings, the longest first: "KV-1-6DE591 Reece" may end in a mark, or in a name. */
export function codesIn(line: string): [Code, ...Code[]][] {
  return Array.from(line.matchAll(CODE), ([text, short = '', ...parts]) => {
    const [mask = '', check = '', mark = ''] = parts
      .slice(0, 3)
      .map((part) => part?.toLowerCase().replaceAll('o', '0'));
    const whole = { text, mask, check, mark, name: nameIn(parts[3]) };
    const unnamed = { text: parts[3] ? text.slice(0, -2 - parts[3].length) : text, mask, check, mark };
    return [whole, ...(parts[3] ? [unnamed] : []), ...(mark ? [{ text: short, mask, check, mark: '' }] : [])];
  });
}

function nameIn(base32: string | undefined): string | undefined {
  try {
    return base32 && new TextDecoder().decode(fromBase32(base32));
  } catch {
    return undefined;
  }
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
