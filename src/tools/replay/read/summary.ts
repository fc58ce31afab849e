// What became of every line of a file, for the user to check.
import { remembered } from '../../../base/collections';
import { count, listNames, plural } from '../../../base/format';
import { FIELDS, type Field } from './choices';

export interface FileSummary {
  name: string;
  requests: number;
  /** Rows that are, or may be, requests, and were not replayed. */
  rowsLeftOut: number;
  /** For each field that was read, the columns that filled it. */
  columns: Partial<Record<Field, string[]>>;
  /** The unit of its times, and why, in words. */
  times: string;
  notes: string[];
  /** How many rows the API said there are on all of its pages. */
  rowsOnAllPages?: number;
  /** While there is one, finding no harm is no all-clear. */
  doubts: string[];
}

const REMARKS = {
  otherLine: ['line', 'passed over as a title or a comment'],
  otherSpan: ['span', 'passed over, with no call to a model'],
  emptyPrompt: ['prompt', 'of 0 tokens, which gateways log for a failed call, replayed as 1'],
  noOutput: ['row', 'with no output length, replayed with one token'],
  noPrompt: ['row', 'with no prompt length left out, and any could be over the limit'],
  unmeasured: ['prompt', 'of 0 tokens, so not measured, and any could be over the limit'],
  overTotal: [
    'row',
    'with a total above its prompt and output, which may mean cached tokens unless the prompt’s column is chosen',
  ],
  strayRow: ['row', 'above the header left out, and any could be over the limit'],
  unclosed: ['list', 'never closed, so the file may have been cut off'],
} as const;
export type Remark = keyof typeof REMARKS;
const LEFT_OUT: readonly Remark[] = ['noPrompt', 'strayRow'];
const DOUBTS: readonly Remark[] = [...LEFT_OUT, 'unmeasured', 'overTotal', 'unclosed'];
const LINES_NAMED = 3;

/** Counts the lines that need a remark, and keeps the first few. */
export class Remarks {
  private readonly made = new Map<Remark, { times: number; lines: Set<number> }>();

  add(remark: Remark, line: number): void {
    const made = remembered(this.made, remark, () => ({ times: 0, lines: new Set<number>() }));
    if (made.times++ < LINES_NAMED) made.lines.add(line);
  }

  summary(): Pick<FileSummary, 'rowsLeftOut' | 'notes' | 'doubts'> {
    const summary = { rowsLeftOut: 0, notes: [] as string[], doubts: [] as string[] };
    for (const [remark, { times, lines }] of this.made) {
      const [noun, fate] = REMARKS[remark];
      const where = `line${lines.size > 1 ? 's' : ''} ${[...lines].map(count).join(', ')}${times > LINES_NAMED ? ', …' : ''}`;
      summary[DOUBTS.includes(remark) ? 'doubts' : 'notes'].push(`${plural(times, noun)} ${fate} (${where}).`);
      if (LEFT_OUT.includes(remark)) summary.rowsLeftOut += times;
    }
    return summary;
  }
}

/** Such as "time from TIMESTAMP (dates and times), prompt from ContextTokens". */
export function describeColumns({ columns, times }: FileSummary): string {
  return FIELDS.flatMap((field) => {
    const names = columns[field];
    const from = names && `${field} from ${listNames(names)}`;
    return field === 'time' ? `${from ?? 'time made up'} (${times})` : (from ?? []);
  }).join(', ');
}
