import { runAt } from '../../src/audit/slots';
import { scramble } from '../../src/models/copy/code';

export const rowOf = (token) => Array.from({ length: 16 }, (_, bit) => ((scramble(token) >> bit) & 1 ? 1 : -1));

/** The value rows that a pool should hold, going only by the audit's ledger. */
export function valuesByAudit(plan, lane, ledger, side) {
  const values = new Int8Array(ledger[side].contents.length * ledger.pageTokens * 16);
  ledger[side].contents.forEach((contents, page) => {
    for (let offset = 0; offset < ledger.pageTokens; offset++) {
      const run = runAt(contents, offset);
      if (!run) continue;
      const position = run.position + offset - run.offset;
      const prompt = plan.requests[run.writer].tokens;
      const token = run.generated ? lane.requests[run.writer].tokens[position - prompt.length].token : prompt[position];
      values.set(rowOf(token), (page * ledger.pageTokens + offset) * 16);
    }
  });
  return values;
}

export const firstDifference = (a, b) => (a.length === b.length ? a.findIndex((byte, at) => byte !== b[at]) : 'length');
