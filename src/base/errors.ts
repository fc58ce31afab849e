export interface Problem {
  /** The field at fault, such as `requests[2].maxTokens`. Empty when it is the whole input. */
  field: string;
  message: string;
}

/** Bad input, as opposed to a bug. Its message is complete and needs no stack trace. */
export class InputError extends Error {
  override readonly name = 'InputError';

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

/** Any problem that `work` finds becomes one of this field. */
export function underField<T>(field: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw error instanceof InputError ? error.under(field) : error;
  }
}
