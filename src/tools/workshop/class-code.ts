import { sha256 } from '@noble/hashes/sha2.js';
import { bytesToHex, utf8ToBytes } from '@noble/hashes/utils.js';

/** Read from a slide and typed by thirty people, so letter case, spaces and dashes do not count. */
export function plainForm(text: string): string {
  return text
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[\s\p{Pd}_]/gu, '');
}

function hashOf(parts: string[]): string {
  return bytesToHex(sha256(utf8ToBytes(JSON.stringify(parts))));
}

export function seedOf(classCode: string, variable: string): number {
  return Number.parseInt(hashOf([plainForm(classCode), variable]).slice(0, 8), 16);
}

/** Says which challenges were solved. Anyone who reads this file can forge one: it only catches slips and copying. */
export function completionCode(packId: string, classCode: string, name: string, solved: readonly boolean[]): string {
  const mask = solved.reduce((bits, done, index) => (done ? bits | (1 << index) : bits), 0).toString(16);
  const unaccented = plainForm(name).normalize('NFD').replace(/\p{M}/gu, '');
  return `KV-${mask}-${hashOf([packId, plainForm(classCode), unaccented, mask]).slice(0, 6)}`.toUpperCase();
}

/** Which challenges a code stands for, or null if it is not this learner's in this class. */
export function readCompletionCode(
  code: string,
  packId: string,
  classCode: string,
  name: string,
  challenges: number,
): boolean[] | null {
  const mask = Number.parseInt(plainForm(code).slice(2, -6), 16);
  const solved = Array.from({ length: challenges }, (_, index) => ((mask >> index) & 1) === 1);
  return plainForm(completionCode(packId, classCode, name, solved)) === plainForm(code) ? solved : null;
}
