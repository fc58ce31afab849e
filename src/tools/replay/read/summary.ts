// What became of every line of a file, for the user to check.
import { remembered } from '../../../base/collections';
import { count, listNames, plural } from '../../../base/format';
import { FIELDS, type Field } from './choices';

export interface FileSummary {
  name: string;
  requests: number;
  /** Of those, the ones that an earlier row gave already. */
  repeats: number;
  /** Rows that are, or may be, requests, and were not replayed. */
  rowsLeftOut: number;
  /** For each field that was read, the columns that filled it. */
  columns: Partial<Record<Field, string[]>>;
  /** The unit of its times, and why, in words. */
  times: string[];
  /** A line whose time counts from 1970, and one whose time counts from a start of its own. */
  lineWith: { date?: number; noDate?: number };
  notes: string[];
  /** How many rows the API said there are on all of its pages. */
  rowsOnAllPages?: number;
  /** While there is one, finding no harm is no all-clear. */
  doubts: string[];
}

export function noteColumn({ columns }: FileSummary, field: Field, name: string): void {
  if (!columns[field]?.includes(name)) columns[field] = [...(columns[field] ?? []), name].slice(0, MAX_COLUMNS);
}

const MAX_COLUMNS = 100;
const REMARKS = {
  otherLine: ['line', 'passed over as a title or a comment'],
  otherSpan: ['span', 'passed over, with no call to a model'],
  emptyPrompt: ['prompt', 'of 0 tokens, which gateways log for a failed call, replayed as 1'],
  noOutput: ['row', 'with no output length, replayed with two tokens, the fewest that read a page'],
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

  addTo(summary: FileSummary): void {
    for (const [remark, { times, lines }] of this.made) {
      const [noun, fate] = REMARKS[remark];
      const where = `line${lines.size > 1 ? 's' : ''} ${[...lines].map(count).join(', ')}${times > LINES_NAMED ? ', …' : ''}`;
      summary[DOUBTS.includes(remark) ? 'doubts' : 'notes'].push(`${plural(times, noun)} ${fate} (${where}).`);
      if (LEFT_OUT.includes(remark)) summary.rowsLeftOut += times;
    }
  }
}

/** Such as "a.csv: 9 requests, with time from TIMESTAMP (dates and times), prompt from ContextTokens." */
export function describeReading({ name, requests, repeats, columns, times, notes }: FileSummary): string {
  const used = FIELDS.flatMap((field) => {
    const from = columns[field] && `${field} from ${listNames(columns[field])}`;
    return field === 'time' ? `${from ?? 'time made up'} (${times.join('; ')})` : (from ?? []);
  });
  const repeated = repeats > 0 ? [`${plural(repeats, 'row')} passed over, as repeats of an earlier request.`] : [];
  return [`${name}: ${plural(requests - repeats, 'request')}, with ${used.join(', ')}.`, ...repeated, ...notes].join(
    ' ',
  );
}
