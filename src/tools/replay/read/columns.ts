// Which column of a trace holds which field.
import { remembered } from '../../../base/collections';
import { count, cutTo, quote } from '../../../base/format';
import { type Choices, FIELDS, type Field, Question } from './choices';
import { bare, KNOWN, loosely, NOT_A_LENGTH, NOT_A_TENANT } from './names';
import { mayShowName } from './secrets';

export interface Column {
  name: string;
  index: number;
}

/** One way to fill a field: a column, or several to add up. */
export interface Source {
  name: string;
  columns: Column[];
  /** Lower is better. Two of one rank have the same claim. */
  rank: number;
}

export interface Layout {
  names: readonly string[];
  /** Best first. A row takes the first that it has a value for. */
  sources: Record<Field, Source[]>;
  total?: Source;
  requestCount?: Source;
}

export type LayoutOf = (names: readonly string[]) => Layout;

/** Rows of JSON can each have keys of their own, without end. */
const MAX_REMEMBERED_LAYOUTS = 1_000;
const RANKS_A_LEVEL = 10_000;

export function layouts(chosen: Choices['columns'] = {}): LayoutOf {
  const byHeader = new WeakMap<readonly string[], Layout>();
  const byNames = new Map<string, Layout>();
  return (names) => {
    if (byNames.size > MAX_REMEMBERED_LAYOUTS) byNames.clear();
    // Only the first array of each kind is kept, which for a table is its one header.
    const layout = byHeader.get(names) ?? remembered(byNames, names.join('\n'), () => layOut(names, chosen));
    if (layout.names === names) byHeader.set(names, layout);
    return layout;
  };
}

function layOut(names: readonly string[], chosen: Partial<Record<Field, string>>): Layout {
  const columns = names.map((name, index) => ({ name, index }));
  const lengths = columns.filter(({ name }) => !NOT_A_LENGTH.test(name));
  const isPlain = ({ rank }: Source): boolean => rank < RANKS_A_LEVEL;
  const found: Layout['sources'] = {
    time: called(KNOWN.time, columns).slice(0, 1),
    prompt: called(KNOWN.prompt, lengths),
    output: called(KNOWN.output, lengths),
    tenant: [...called(KNOWN.plainTenant, columns).filter(isPlain), ...otherTenants(columns)],
    id: [...called(KNOWN.plainId, columns).filter(isPlain), ...called(KNOWN.id, columns)].slice(0, 1),
    worker: called(KNOWN.worker, columns).slice(0, 1),
  };
  for (const field of FIELDS) {
    const path = chosen[field];
    if (path !== undefined) found[field] = atPath(field, path, columns);
  }
  const [total] = called(KNOWN.total, lengths);
  const requestCount = called(KNOWN.requestCount, lengths).find(({ name }) => !/\.count$/i.test(name));
  return { names, sources: found, total, requestCount };
}

function otherTenants(columns: Column[]): Source[] {
  const fitting = columns.filter(({ name }) => !NOT_A_TENANT.test(name));
  const named = called(KNOWN.tenant, fitting).sort((a, b) => (a.rank % RANKS_A_LEVEL) - (b.rank % RANKS_A_LEVEL));
  // LiteLLM logs a hash of the key. Anyone else's column of that name may hold the key itself.
  const isLiteLlm = columns.some(({ name }) => name === 'call_type');
  return [...named, ...(isLiteLlm ? columns.filter(({ name }) => name === 'api_key').map((key) => alone(key)) : [])];
}

function alone(column: Column, rank = 0): Source {
  return { name: column.name, columns: [column], rank };
}

/** Columns whose path ends in a known name: the least nested first, and then in the order of the names. */
function called(known: Map<string, number>, columns: Column[], simplify = bare): Source[] {
  return columns
    .flatMap((column) => {
      // A metric may be an object of its value and its unit.
      const rankOf = (path: string) => known.get(simplify(path)) ?? known.get(simplify(path.replace(/\.value$/, '')));
      const ranks = column.name.split('.').map((_, depth, parts) => rankOf(parts.slice(depth).join('.')));
      const depth = ranks.findIndex((rank) => rank !== undefined);
      return depth < 0 ? [] : [alone(column, depth * RANKS_A_LEVEL + (ranks[depth] ?? 0))];
    })
    .sort((a, b) => a.rank - b.rank);
}

function columnsAt(path: string, columns: Column[]): Source[] {
  const exact = columns.find(({ name }) => name === path.trim());
  if (loosely(path) === '') return exact && path !== '' ? [alone(exact)] : [];
  // `input_tokens` must not find `cache_read.input_tokens`.
  const fitting = columns.filter(({ name }) => NOT_A_LENGTH.test(path) || !NOT_A_LENGTH.test(name));
  return exact ? [alone(exact)] : called(new Map([[loosely(path), 0]]), fitting, loosely);
}

/** The terms of a sum, unless a column has that very name. */
function termsOf(field: Field, path: string, columns: Column[]): string[] {
  const isSum = (field === 'prompt' || field === 'output') && !columns.some(({ name }) => name === path);
  return isSum ? path.split('+') : [path];
}

function atPath(field: Field, path: string, columns: Column[]): Source[] {
  const terms = termsOf(field, path, columns);
  if (terms.length === 1) return columnsAt(path, columns);
  const added = terms.flatMap((term) => columnsAt(term, columns)[0]?.columns ?? []);
  return added.length === 0 ? [] : [{ name: path, columns: added, rank: 0 }];
}

// What to say when a file lacks a column.

const MAX_LISTED = 80;
const MAX_NAME_CHARACTERS = 60;

function listColumns(names: readonly string[]): string {
  const listed = names.filter(mayShowName).slice(0, MAX_LISTED);
  const more = names.length > listed.length ? [`and ${count(names.length - listed.length)} not shown`] : [];
  return `Its columns are: ${[...listed.map((name) => cutTo(name, MAX_NAME_CHARACTERS)), ...more].join(', ')}.`;
}

/** A misspelt term of a sum would otherwise count as 0. */
export function refuseUnknownPaths(chosen: Choices['columns'], names: readonly string[]): void {
  const columns = names.map((name, index) => ({ name, index }));
  for (const field of FIELDS) {
    const path = chosen?.[field];
    if (!path) continue;
    const unknown = termsOf(field, path, columns).find((term) => columnsAt(term, columns).length === 0);
    if (unknown !== undefined)
      throw new Question([field], `It has no column ${quote(unknown)} for the ${field}. ${listColumns(names)}`);
  }
}

export function missingColumns(fields: readonly Field[], names: readonly string[]): Question {
  const words = fields.map((field) => (field === 'time' ? 'arrival time' : `${field} length`));
  const wanted = new Intl.ListFormat('en-GB', { type: 'disjunction' }).format(words);
  return new Question(fields, `No column is known to hold the ${wanted}. ${listColumns(names)}`);
}
