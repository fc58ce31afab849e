import type { Deployment } from '../protocol/config';
import type { Lane } from './types';

export function deploymentOf(scenario: { deployment: Deployment }, lane: Pick<Lane, 'deployment'>): Deployment {
  return { ...scenario.deployment, ...lane.deployment };
}

export function expectationFor(lane: Lane, id: string): Lane['expect'][string] | undefined {
  return Object.hasOwn(lane.expect, id) ? lane.expect[id] : undefined;
}
