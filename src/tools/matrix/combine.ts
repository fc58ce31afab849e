// Puts defences together, and into a lane.
import { ROLES } from '../../protocol/workers';
import type { ScenarioFile } from '../../scenario/types';
import { DEFENCES, type Defence, type LaneFile } from './defences';

export const NO_DEFENCE = 'none';

export function nameOfCombination(defences: readonly Defence[]): string {
  return defences.map(({ name }) => name).join(' + ') || NO_DEFENCE;
}

/** The keys with one turned on or off. Turning one on turns off the rest of its group. */
export function toggled(keys: readonly string[], key: string): string[] {
  const { group } = DEFENCES.find((defence) => defence.key === key) ?? {};
  const others = DEFENCES.filter(
    (other) => keys.includes(other.key) && other.key !== key && !(group && other.group === group),
  );
  return [...others.map((other) => other.key), ...(keys.includes(key) ? [] : [key])];
}

export function withDefences(scenario: ScenarioFile, lane: LaneFile, defences: readonly Defence[]): LaneFile {
  const defended = { ...lane };
  for (const { change } of defences) {
    defended.rejection = change.rejection ?? defended.rejection;
    defended.defences = { ...defended.defences, ...change.defences };
    if (defended.bugs) defended.bugs = defended.bugs.filter((bug) => !change.fixes?.includes(bug));
    const changed = {
      ...change.deployment,
      ...forEveryWorker({ ...scenario.deployment, ...defended.deployment }, change),
    };
    if (Object.keys(changed).length > 0) defended.deployment = { ...defended.deployment, ...changed };
  }
  return defended;
}

/** A new engine or a larger pool is for the whole fleet, and so overrides what a worker has of its own. */
function forEveryWorker(deployment: ScenarioFile['deployment'], change: Defence['change']): LaneFile['deployment'] {
  const { contextTokens, pageTokens } = deployment;
  const least = change.poolsCoverContext ? Math.ceil(contextTokens / pageTokens) * pageTokens : 0;
  const changed: LaneFile['deployment'] = {};
  for (const role of ROLES) {
    const workers = deployment[`${role}Workers`];
    if (least > 0) changed[`${role}PoolTokens`] = Math.max(least, deployment[`${role}PoolTokens`]);
    if (!workers || (least === 0 && !change.rejection)) continue;
    changed[`${role}Workers`] = workers.map(({ poolTokens, rejection }) => ({
      ...(poolTokens && { poolTokens: Math.max(least, poolTokens) }),
      ...(rejection && !change.rejection && { rejection }),
    }));
  }
  return changed;
}

/** A scenario's first lane as it stands, then with these defences added. */
export function withAndWithout(scenario: ScenarioFile, defences: readonly Defence[]): ScenarioFile {
  const { expect: _, ...bare } = scenario.lanes[0] as LaneFile;
  return {
    ...scenario,
    lanes: [
      { ...bare, name: 'undefended' },
      { ...withDefences(scenario, bare, defences), name: 'defended' },
    ],
  };
}
