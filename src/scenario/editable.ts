import type { ScenarioFile } from './types';

/** Enough shape for the sandbox's form. The worker checks the rest, and the form shows what it finds. */
export function isEditable(value: unknown): value is ScenarioFile {
  const isObject = (part: unknown): boolean => typeof part === 'object' && part !== null;
  const { deployment, requests, lanes } = (value ?? {}) as Record<string, unknown>;
  return isObject(deployment) && [requests, lanes].every((list) => Array.isArray(list) && list.every(isObject));
}
