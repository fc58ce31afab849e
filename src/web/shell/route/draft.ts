import { required } from '../../../base/required';
import { BUILT_INS } from '../../../scenario/built-ins';
import type { ScenarioFile } from '../../../scenario/types';
import type { Route } from './route';

export function draftOf(scenario: Route['scenario']): ScenarioFile {
  return typeof scenario === 'string' ? required(BUILT_INS.get(scenario), scenario) : scenario;
}
