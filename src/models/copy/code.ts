import { SCRAMBLE, UNSCRAMBLE } from './constants';

/** A token's 16 code bits. Bit i set means that entry i of its value row is +1; clear means -1. */
export function scramble(token: number): number {
  const product = Math.imul(token + 1, SCRAMBLE) & 0xffff;
  return product ^ (product >>> 8);
}

export function unscramble(bits: number): number {
  return (Math.imul(bits ^ (bits >>> 8), UNSCRAMBLE) - 1) & 0xffff;
}
