import { CODE_LENGTH, KEY_ROWS, MAX_SCORE, ROW_WEIGHTS } from '../../models/copy/constants';
import { type PageTable, pagesFor, slotAt } from '../../protocol/pages';
import type { Attention } from '../pools';
import { KEY_WORDS, type Pool, ROW_WORDS, readToken, rowDot } from './rows';

const [NEWEST, SECOND, THIRD, OLDEST] = ROW_WEIGHTS;
const MAX_FROM_OLDER_ROWS = MAX_SCORE - NEWEST * CODE_LENGTH;

/** The twin of score.wgsl and pick.wgsl. */
export function attend(pool: Pool, pageTokens: number, table: PageTable, length: number, cursor: number): Attention {
  const { keys, values } = pool;
  const query = new Int32Array(KEY_WORDS);
  for (let back = 1; back <= Math.min(KEY_ROWS, length); back++) {
    const at = slotAt(table, length - back, pageTokens) * ROW_WORDS;
    query.set(values.subarray(at, at + ROW_WORDS), (back - 1) * ROW_WORDS);
  }

  const pageScores = new Int32Array(pagesFor(length, pageTokens));
  let winner = 0;
  let winningScore = -MAX_SCORE - 1;
  for (let index = 0; index < pageScores.length; index++) {
    const end = Math.min((index + 1) * pageTokens, length);
    let key = (table[index] as number) * pageTokens * KEY_WORDS;
    let pageBest = -MAX_SCORE;
    for (let position = index * pageTokens; position < end; position++, key += KEY_WORDS) {
      let score = NEWEST * rowDot(keys, key, query, 0);
      // The newest row settles most slots.
      if (score + MAX_FROM_OLDER_ROWS < pageBest) continue;
      score +=
        SECOND * rowDot(keys, key + ROW_WORDS, query, ROW_WORDS) +
        THIRD * rowDot(keys, key + 2 * ROW_WORDS, query, 2 * ROW_WORDS) +
        OLDEST * rowDot(keys, key + 3 * ROW_WORDS, query, 3 * ROW_WORDS);
      if (score > pageBest) pageBest = score;
      if (score > winningScore || (score === winningScore && winner <= cursor && position > cursor)) {
        winningScore = score;
        winner = position;
      }
    }
    pageScores[index] = pageBest;
  }
  return { token: readToken(values, slotAt(table, winner, pageTokens) * ROW_WORDS), position: winner, pageScores };
}
