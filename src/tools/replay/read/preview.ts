// The first rows of a file, for choosing its columns by eye.
import { cutTo } from '../../../base/format';
import { type Choices, FIELDS, type Field } from './choices';
import { layouts, type Source } from './columns';
import { claimsIn, type Row, textOf } from './row';
import { readRows, type TraceFile } from './rows';
import { isFigures, mayShowName, withoutSecret } from './secrets';
import { firstToDiffer } from './tenants';
import { inFile } from './traffic';

const ROWS = { looked: 200, shown: 4 };
const MAX_COLUMNS = 200;
const CELL_CHARACTERS = 32;
/** The screen may be shared, and exports can hold keys and prompts. */
const PRIVATE_NAME =
  /key|secret|auth|passw|cookie|token|prompt|input|output|message|content|text|body|preview|re(quest|sponse)$/i;
const PRIVATE_TEXT = /.{41}|[\n=]/;

export interface Preview {
  name: string;
  /** A null cell is one that is not shown. */
  columns: { name: string; cells: (string | null)[]; fields: Field[] }[];
}

export function previewOf(file: TraceFile, choices: Choices): Promise<Preview> {
  return inFile(file, choices, (text) => {
    const layoutOf = layouts(choices.columns);
    const looked: Row[] = [];
    readRows(text, layoutOf, { onRow: (row) => looked.push(row) < ROWS.looked, onRemark: () => undefined });
    const requests = looked.filter(({ names }) => layoutOf(names).sources.prompt.length > 0);
    const rows = (requests.length > 0 ? requests : looked).slice(0, ROWS.shown);
    const tenantAt = firstToDiffer(requests.map((row) => claimsIn(row, layoutOf(row.names).sources.tenant))) ?? 0;
    const sourceIn = (row: Row, field: Field): Source | undefined => {
      const filled = layoutOf(row.names).sources[field].filter(({ columns }) => columns.some((at) => textOf(row, at)));
      return filled[field === 'tenant' ? tenantAt : 0] ?? filled.at(-1);
    };
    const fills = (name: string, field: Field): boolean =>
      rows.some((row) => sourceIn(row, field)?.columns.some((column) => column.name === name));
    const columns = [...new Set(rows.flatMap(({ names }) => names))]
      .filter((name) => name !== '' && mayShowName(name))
      .map((name) => ({
        name,
        cells: rows.map((row) => shown(name, textOf(row, { name, index: row.names.indexOf(name) }))),
        fields: FIELDS.filter((field) => fills(name, field)),
      }));
    // Those in use come first, as an export may have a hundred.
    const place = ({ fields: [field] }: Preview['columns'][number]): number =>
      field ? FIELDS.indexOf(field) : FIELDS.length;
    return { name: file.name, columns: columns.sort((a, b) => place(a) - place(b)).slice(0, MAX_COLUMNS) };
  });
}

function shown(name: string, text: string): string | null {
  const isHarmless = isFigures(text) || !(PRIVATE_NAME.test(name) || PRIVATE_TEXT.test(text));
  return isHarmless ? cutTo(withoutSecret(text), CELL_CHARACTERS) : null;
}
