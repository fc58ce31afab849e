import { poolOf } from '../../src/audit/ledger';
import { scramble } from '../../src/models/copy/circuit';

export const rowOf = (token) => Array.from({ length: 16 }, (_, bit) => ((scramble(token) >> bit) & 1 ? 1 : -1));

/** The value rows that a pool should hold, going only by the audit's ledger. */
export function valuesByAudit(plan, lane, ledger, worker) {
  const { pages, slots } = poolOf(ledger, worker);
  const values = new Int8Array(pages * ledger.pageTokens * 16);
  for (const { start, end, value } of slots.runs()) {
    const prompt = plan.requests[value.writer].tokens;
    for (let slot = start; slot < end; slot++) {
      const position = slot + value.shift;
      const token = value.reply ? lane.requests[value.writer].tokens[position - prompt.length].token : prompt[position];
      values.set(rowOf(token), slot * 16);
    }
  }
  return new Int32Array(values.buffer);
}

export const firstDifference = (a, b) => (a.length === b.length ? a.findIndex((byte, at) => byte !== b[at]) : 'length');
