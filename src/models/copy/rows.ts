// A row is sixteen int8 values, handled four to a 32-bit word as in shaders/copy/codes.wgsl.

import { ROW_WORDS } from '../../kv/layout';
import { scramble, unscramble } from './code';
import { CODE_LENGTH, START_TOKEN } from './constants';

const LOW_BITS = 0x01010101;

export function writeCode(values: Int32Array, at: number, token: number): void {
  const bits = scramble(token);
  for (let word = 0; word < ROW_WORDS; word++) {
    const spread = (((bits >> (4 * word)) & 15) * 0x00204081) & LOW_BITS;
    values[at + word] = ~Math.imul(spread, 0xfe);
  }
}

export function readToken(values: Int32Array, at: number): number {
  const row = new Int8Array(values.buffer, at * 4, CODE_LENGTH);
  if (row.every((entry) => entry === 0)) return START_TOKEN;
  return unscramble(row.reduce((bits, entry, index) => (entry > 0 ? bits | (1 << index) : bits), 0));
}

/** The twin of `row_dot`. A row is all zeros, or has none. */
export function rowDot(a: Int32Array, atA: number, b: Int32Array, atB: number): number {
  if (a[atA] === 0 || b[atB] === 0) return 0;
  let opposed = 0;
  // Bit 1 of a byte is set in -1 and clear in +1, so each opposed pair counts two.
  for (let word = 0; word < ROW_WORDS; word++)
    opposed += ((a[atA + word] as number) ^ (b[atB + word] as number)) & (LOW_BITS << 1);
  return CODE_LENGTH - (Math.imul(opposed, LOW_BITS) >>> 24);
}
