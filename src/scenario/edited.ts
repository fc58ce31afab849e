import { BUILT_INS } from './built-ins';
import { LIMITS } from './limits';
import type { ScenarioFile } from './types';

export function editedTitle(title: string | undefined): string {
  return `Based on: ${title}`;
}

export function counterexampleTitle(title: string | undefined): string {
  return `Counterexample: ${title?.replace(/^Counterexample: /, '')}`.slice(0, LIMITS.titleLength);
}

/** What a built-in says of itself need not be true once it is changed, and its source never said it. */
export function asEdited(scenario: ScenarioFile): ScenarioFile {
  const original = [...BUILT_INS.values()].find(({ title }) => title === scenario.title);
  if (!original) return scenario;
  const { description, source, ...rest } = scenario;
  return {
    ...rest,
    title: editedTitle(scenario.title),
    ...(description !== original.description && { description }),
    ...(source !== original.source && { source }),
  };
}
