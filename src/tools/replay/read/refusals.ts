// What to say when a file lacks a column.
import { count, cutTo, quote } from '../../../base/format';
import { type Choices, FIELDS, type Field, Question } from './choices';
import { columnsAt, termsOf } from './columns';

const MAX_LISTED = 80;
const MAX_NAME_CHARACTERS = 60;
const WORDS: Partial<Record<Field, string>> = {
  time: 'arrival time',
  prompt: 'prompt length',
  output: 'output length',
};

function listColumns(names: readonly string[]): string {
  const listed = names.slice(0, MAX_LISTED).map((name) => cutTo(name, MAX_NAME_CHARACTERS));
  const more = names.length > MAX_LISTED ? `, and ${count(names.length - MAX_LISTED)} more` : '';
  return names.length === 0 ? 'It has no columns.' : `Its columns are: ${listed.join(', ')}${more}.`;
}

/** A misspelt term of a sum would otherwise count as 0. */
export function refuseUnknownPaths(chosen: Choices['columns'], names: readonly string[]): void {
  const columns = names.map((name, index) => ({ name, index }));
  for (const field of FIELDS) {
    const path = chosen?.[field];
    if (!path) continue;
    const terms = field === 'prompt' || field === 'output' ? termsOf(path, names) : [path];
    const unknown = terms.find((term) => columnsAt(term, columns).length === 0);
    if (unknown !== undefined)
      throw new Question([field], `It has no column ${quote(unknown)} for the ${field}. ${listColumns(names)}`);
  }
}

export function missingColumns(fields: readonly Field[], names: readonly string[]): Question {
  const wanted = new Intl.ListFormat('en-GB', { type: 'disjunction' }).format(
    fields.map((field) => WORDS[field] ?? field),
  );
  return new Question(fields, `No column is known to hold the ${wanted}. ${listColumns(names)}`);
}
