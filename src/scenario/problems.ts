export interface Problem {
  /** The field at fault, such as `requests[2].maxTokens`. Empty when it is the whole input. */
  field: string;
  message: string;
}

/** Bad input, as opposed to a bug. Its message is complete and needs no stack trace. */
export class InputError extends Error {
  constructor(readonly problems: Problem[]) {
    super(problems.map(describeProblem).join('\n'));
  }

  /** The same problems, as those of a larger thing: a file, or a field that holds a whole scenario. */
  under(field: string): InputError {
    return new InputError(this.problems.map((problem) => ({ field, message: describeProblem(problem) })));
  }
}

export function inputError(message: string, field = ''): InputError {
  return new InputError([{ field, message }]);
}

export function describeProblem({ field, message }: Problem): string {
  return field ? `${field}: ${message}` : message;
}

export function fieldName(path: readonly PropertyKey[]): string {
  return path
    .map((key) => (typeof key === 'number' ? `[${key}]` : `.${String(key).slice(0, 80)}`))
    .join('')
    .replace(/^\./, '');
}

/** A user's value, short enough to quote. */
export function quote(value: unknown): string {
  if (Array.isArray(value)) return 'a list';
  if (typeof value === 'object' && value !== null) return 'an object';
  const text = typeof value === 'string' ? JSON.stringify(value) : String(value);
  return text.length > 60 ? `${text.slice(0, 57)}…` : text;
}

/** Cuts between characters, and marks the cut. */
export function cutTo(text: string, most: number): string {
  const characters = [...text];
  return characters.length > most ? `${characters.slice(0, most - 1).join('')}…` : text;
}

export function count(amount: number): string {
  return amount.toLocaleString('en-US');
}

export function plural(amount: number, noun: string): string {
  return `${count(amount)} ${noun}${amount === 1 ? '' : 's'}`;
}
