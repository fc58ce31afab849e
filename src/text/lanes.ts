import type { RunResult } from '../audit/results';
import type { Defences, EngineConfig, Rejection } from '../protocol/config';
import { NO_DEFENCES } from '../protocol/config';
import { isTrained } from '../protocol/models';

const ENGINE_SUMMARIES: Record<Rejection, string> = {
  placeholder: 'a rejected prompt runs as a placeholder',
  'after-forward': 'the placeholder runs, then is retired',
  'at-admission': 'a rejected prompt is retired at admission',
};

/** A lane's engine in words, or with defences on, its engine and those. */
export function describeLane({ rejection, defences, routerCancels }: EngineConfig): string {
  const changed = Object.entries(defences).filter(([name, value]) => value !== NO_DEFENCES[name as keyof Defences]);
  const names = changed.map(([name, value]) => (value === true ? name : `${name}: ${value ?? 'none'}`));
  if (routerCancels === false) names.push('a router that does not cancel');
  return names.length > 0 ? [rejection, ...names].join(' + ') : ENGINE_SUMMARIES[rejection];
}

export function describeBackend({ backend, backendDetail }: Pick<RunResult, 'backend' | 'backendDetail'>): string {
  return backendDetail ? `${backend} (${backendDetail})` : backend;
}

export function describeRunner(run: Pick<RunResult, 'model' | 'backend' | 'backendDetail'>): string {
  return `Simulated on ${describeBackend(run)}${isTrained(run.model) ? `, with ${run.model}` : ''}`;
}
