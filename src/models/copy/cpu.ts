import type { CpuStore } from '../../kv/host/store';
import { ROW_WORDS } from '../../kv/layout';
import type { PageTable, RunVisitor } from '../../protocol/page-table';
import { pagesFor } from '../../protocol/pages';
import type { WorkerId } from '../../protocol/workers';
import type { ForwardBatch, Prediction, Sequence } from '../model';
import { CODE_LENGTH, KEY_PLANES, KEY_ROWS, MAX_SCORE, NO_CURSOR, ROW_WEIGHTS, VALUE_PLANE } from './constants';
import { readToken, rowDot, writeCode } from './rows';

const [NEWEST, SECOND, THIRD, OLDEST] = ROW_WEIGHTS;
const MAX_FROM_OLDER_ROWS = MAX_SCORE - NEWEST * CODE_LENGTH;

/** One pool's planes, and the way to a sequence's slots in them. */
interface Planes {
  keys: Int32Array[];
  values: Int32Array;
  pageTokens: number;
  eachRun(table: PageTable, position: number, count: number, visit: RunVisitor): void;
}

export function forwardOnCpu(store: CpuStore, pool: WorkerId, { sequences, output }: ForwardBatch): Prediction[] {
  const { pageTokens } = store.layout;
  const view: Planes = {
    keys: KEY_PLANES.map((name) => store.plane(pool, name).words),
    values: store.plane(pool, VALUE_PLANE).words,
    pageTokens,
    eachRun: (table, position, count, visit) => store.eachRun(pool, table, position, count, pageTokens, visit),
  };
  for (const sequence of sequences) write(view, sequence);
  return output === 'none' ? [] : sequences.map((sequence) => attend(view, sequence, output === 'explained'));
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

/** The twin of write.wgsl. */
function write(view: Planes, { table, position, tokens }: Sequence): void {
  // The span's values, after the four before it. Each plane of keys is the same rows, from further back.
  const rows = new Int32Array((KEY_ROWS + tokens.length) * ROW_WORDS);
  const before = rowsBefore(view, table, position);
  for (let back = 1; back <= KEY_ROWS; back++) {
    rows.set(before.subarray((back - 1) * ROW_WORDS, back * ROW_WORDS), (KEY_ROWS - back) * ROW_WORDS);
  }
  for (let index = 0; index < tokens.length; index++)
    writeCode(rows, (KEY_ROWS + index) * ROW_WORDS, tokens[index] as number);
  view.eachRun(table, position, tokens.length, (start, slot, count) => {
    [view.values, ...view.keys].forEach((plane, back) => {
      const first = KEY_ROWS + start - position - back;
      plane.set(rows.subarray(first * ROW_WORDS, (first + count) * ROW_WORDS), slot * ROW_WORDS);
    });
  });
}

/** The twin of score.wgsl and pick.wgsl. */
function attend(
  view: Planes,
  { table, position, tokens, cursor = NO_CURSOR }: Sequence,
  explained: boolean,
): Prediction {
  const { values, pageTokens } = view;
  const [newest, second, third, oldest] = view.keys as [Int32Array, Int32Array, Int32Array, Int32Array];
  const length = position + tokens.length;
  const query = rowsBefore(view, table, length);
  const pageScores = new Int32Array(pagesFor(length, pageTokens));
  let [winner, winningScore] = [0, -MAX_SCORE - 1];
  view.eachRun(table, 0, length, (first, slot, count) => {
    let row = slot * ROW_WORDS;
    for (let start = first; start < first + count; start += pageTokens) {
      const end = Math.min(start + pageTokens, length);
      let pageBest = -MAX_SCORE;
      for (let at = start; at < end; at++, row += ROW_WORDS) {
        let score = NEWEST * rowDot(newest, row, query, 0);
        // The newest row settles most slots.
        if (score + MAX_FROM_OLDER_ROWS < pageBest) continue;
        score +=
          SECOND * rowDot(second, row, query, ROW_WORDS) +
          THIRD * rowDot(third, row, query, 2 * ROW_WORDS) +
          OLDEST * rowDot(oldest, row, query, 3 * ROW_WORDS);
        if (score > pageBest) pageBest = score;
        if (score > winningScore || (score === winningScore && winner <= cursor && at > cursor)) {
          winningScore = score;
          winner = at;
        }
      }
      pageScores[start / pageTokens] = pageBest;
    }
  });
  const token = readToken(values, table.slotAt(winner, pageTokens) * ROW_WORDS);
  return { token, drewOn: [winner], cursor: winner, pageScores: explained ? pageScores : undefined };
}
