import type { CpuStore } from '../../kv/host/store';
import { ROW_WORDS } from '../../kv/layout';
import type { PageTable, RunVisitor } from '../../protocol/page-table';
import { pagesFor } from '../../protocol/pages';
import type { PoolId } from '../../protocol/workers';
import type { ForwardBatch, Prediction, Sequence } from '../model';
import {
  CODE_LENGTH,
  KEY_PLANE,
  KEY_ROWS,
  MAX_SCORE,
  NO_CURSOR,
  ROW_WEIGHTS,
  START_TOKEN,
  scramble,
  unscramble,
  VALUE_PLANE,
} from './circuit';

const [NEWEST, SECOND, THIRD, OLDEST] = ROW_WEIGHTS;
const MAX_FROM_OLDER_ROWS = MAX_SCORE - NEWEST * CODE_LENGTH;

/** One pool's planes, and the way to a sequence's slots in them. */
interface Planes {
  keys: Int32Array;
  values: Int32Array;
  pageTokens: number;
  eachRun(table: PageTable, position: number, count: number, visit: RunVisitor): void;
}

export function forwardOnCpu(store: CpuStore, pool: PoolId, { sequences, output }: ForwardBatch): Prediction[] {
  const { pageTokens } = store.layout;
  const view: Planes = {
    keys: store.plane(pool, KEY_PLANE).words,
    values: store.plane(pool, VALUE_PLANE).words,
    pageTokens,
    eachRun: (table, position, count, visit) => store.eachRun(pool, table, position, count, pageTokens, visit),
  };
  for (const sequence of sequences) writeKv(view, sequence);
  return output === 'none' ? [] : sequences.map((sequence) => attention(view, sequence, output === 'explained'));
}

/** The value rows of the positions just before this one, newest first. That is its key, and its query. */
function rowsBefore({ values, pageTokens }: Planes, table: PageTable, position: number): Int32Array {
  const rows = new Int32Array(KEY_ROWS * ROW_WORDS);
  for (let back = 1; back <= Math.min(KEY_ROWS, position); back++) {
    const at = table.slotAt(position - back, pageTokens) * ROW_WORDS;
    rows.set(values.subarray(at, at + ROW_WORDS), (back - 1) * ROW_WORDS);
  }
  return rows;
}

/** The twin of write-kv.wgsl. */
function writeKv(view: Planes, { table, position, tokens }: Sequence): void {
  const { keys, values, pageTokens } = view;
  // The span's values, after the four before it. Each row of the keys is these again, from further back.
  const rows = new Int32Array((KEY_ROWS + tokens.length) * ROW_WORDS);
  const before = rowsBefore(view, table, position);
  for (let back = 1; back <= KEY_ROWS; back++) copyRows(before, back - 1, rows, KEY_ROWS - back, 1);
  for (let index = 0; index < tokens.length; index++)
    writeCode(rows, (KEY_ROWS + index) * ROW_WORDS, tokens[index] as number);
  view.eachRun(table, position, tokens.length, (first, firstSlot, total) => {
    for (let slot = firstSlot; slot < firstSlot + total; ) {
      const offset = slot % pageTokens;
      const count = Math.min(pageTokens - offset, firstSlot + total - slot);
      const own = KEY_ROWS + first - position + slot - firstSlot;
      copyRows(rows, own, values, slot, count);
      for (let row = 0; row < KEY_ROWS; row++) {
        copyRows(rows, own - 1 - row, keys, (slot - offset) * KEY_ROWS + row * pageTokens + offset, count);
      }
      slot += count;
    }
  });
}

function copyRows(source: Int32Array, from: number, target: Int32Array, to: number, count: number): void {
  target.set(source.subarray(from * ROW_WORDS, (from + count) * ROW_WORDS), to * ROW_WORDS);
}

/** One query's way through a sequence. */
interface Search {
  keys: Int32Array;
  query: Int32Array;
  pageTokens: number;
  cursor: number;
  /** Each page's own best is wanted, and not only the winner. */
  explained: boolean;
  winner: number;
  winningScore: number;
}

/** The twin of attention-scores.wgsl and argmax.wgsl. */
function attention(
  view: Planes,
  { table, position, tokens, cursor = NO_CURSOR }: Sequence,
  explained: boolean,
): Prediction {
  const { keys, values, pageTokens } = view;
  const length = position + tokens.length;
  const query = rowsBefore(view, table, length);
  const search: Search = { keys, query, pageTokens, cursor, explained, winner: 0, winningScore: -MAX_SCORE - 1 };
  const pageScores = new Int32Array(pagesFor(length, pageTokens));
  view.eachRun(table, 0, length, (first, slot, count) => {
    for (let done = 0; done < count; done += pageTokens) {
      pageScores[(first + done) / pageTokens] = scorePage(
        search,
        slot + done,
        first + done,
        Math.min(pageTokens, count - done),
      );
    }
  });
  const { winner } = search;
  const token = readToken(values, table.slotAt(winner, pageTokens) * ROW_WORDS);
  return { token, position: winner, cursor: winner, pageScores: explained ? pageScores : undefined };
}

/** Notes any slot that takes the lead. For an explained search, returns the page's best score. */
function scorePage(search: Search, firstSlot: number, firstPosition: number, slots: number): number {
  const { keys, query, cursor } = search;
  const older = search.pageTokens * ROW_WORDS;
  let best = search.explained ? -MAX_SCORE : search.winningScore;
  for (let offset = 0, row = firstSlot * KEY_ROWS * ROW_WORDS; offset < slots; offset++, row += ROW_WORDS) {
    let score = NEWEST * rowDot(keys, row, query, 0);
    // The newest row settles most slots.
    if (score + MAX_FROM_OLDER_ROWS < best) continue;
    score +=
      SECOND * rowDot(keys, row + older, query, ROW_WORDS) +
      THIRD * rowDot(keys, row + 2 * older, query, 2 * ROW_WORDS) +
      OLDEST * rowDot(keys, row + 3 * older, query, 3 * ROW_WORDS);
    if (score > best) best = score;
    const position = firstPosition + offset;
    if (
      score > search.winningScore ||
      (score === search.winningScore && search.winner <= cursor && position > cursor)
    ) {
      search.winningScore = score;
      search.winner = position;
    }
  }
  return best;
}

// A row is sixteen int8 values, handled four to a 32-bit word as in shaders/copy/codes.wgsl.

const LOW_BITS = 0x01010101;

function writeCode(values: Int32Array, at: number, token: number): void {
  const bits = scramble(token);
  for (let word = 0; word < ROW_WORDS; word++) {
    const spread = (((bits >> (4 * word)) & 15) * 0x00204081) & LOW_BITS;
    values[at + word] = ~Math.imul(spread, 0xfe);
  }
}

function readToken(values: Int32Array, at: number): number {
  const row = new Int8Array(values.buffer, at * 4, CODE_LENGTH);
  if (row.every((entry) => entry === 0)) return START_TOKEN;
  return unscramble(row.reduce((bits, entry, index) => (entry > 0 ? bits | (1 << index) : bits), 0));
}

/** The twin of `row_dot`. A row is all zeros, or has none. */
function rowDot(a: Int32Array, atA: number, b: Int32Array, atB: number): number {
  if (a[atA] === 0 || b[atB] === 0) return 0;
  let opposed = 0;
  // Bit 1 of a byte is set in -1 and clear in +1, so each opposed pair counts two.
  for (let word = 0; word < ROW_WORDS; word++)
    opposed += ((a[atA + word] as number) ^ (b[atB + word] as number)) & (LOW_BITS << 1);
  return CODE_LENGTH - (Math.imul(opposed, LOW_BITS) >>> 24);
}
