import { sha256Hex } from '../../base/hash';

/** Read from a slide and typed by thirty people, so letter case, spaces and dashes do not count. */
export function plainForm(text: string): string {
  return text
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[\s\p{Pd}_]/gu, '');
}

export function hashOf(parts: unknown[]): string {
  return sha256Hex(JSON.stringify(parts));
}

export function seedOf(classCode: string, variable: string): number {
  return Number.parseInt(hashOf([plainForm(classCode), variable]).slice(0, 8), 16);
}
