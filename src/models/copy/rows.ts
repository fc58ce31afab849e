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

/** Exact for entries of +1, -1 and 0. */
export function rowDot(a: Int32Array, atA: number, b: Int32Array, atB: number): number {
  const products =
    wordProducts(a[atA] as number, b[atB] as number) +
    wordProducts(a[atA + 1] as number, b[atB + 1] as number) +
    wordProducts(a[atA + 2] as number, b[atB + 2] as number) +
    wordProducts(a[atA + 3] as number, b[atB + 3] as number);
  return (Math.imul(products, LOW_BITS) >>> 24) - CODE_LENGTH;
}

/** Each byte holds its product plus one, so that no byte borrows from its neighbour. */
function wordProducts(a: number, b: number): number {
  const both = a & b & LOW_BITS;
  return LOW_BITS + both - 2 * (((a ^ b) >>> 7) & both);
}
