import { workersOf } from '../../../protocol/fleet';
import { deploymentOf } from '../../../scenario/lanes';
import type { Scenario } from '../../../scenario/types';
import type { Fact, Observation, Reading } from '../facts';

/** Each lane is a deployment of its own. */
export function readScenario(file: string, scenario: Scenario): Reading {
  const stated = <Value>(value: Value): Fact<Value> => ({ value, line: null, source: 'the scenario' });
  const observations = scenario.lanes.flatMap((lane) => {
    const deployment = deploymentOf(scenario, lane);
    const isPlain =
      !deployment.prefixCache && deployment.transfer !== 'pull' && !lane.schedule && !lane.policy && !lane.bugs?.length;
    const hasFaults = scenario.requests.some(({ faults }) => faults.length > 0);
    return workersOf(deployment).map(({ role, index, poolPages }): Observation => {
      const rejection = deployment[`${role}Workers`]?.[index]?.rejection ?? lane.rejection;
      const facts = {
        allFlags: stated(isPlain && !hasFaults),
        role: stated(role),
        poolTokens: stated(poolPages * deployment.pageTokens),
        contextTokens: stated(deployment.contextTokens),
        pageTokens: stated(deployment.pageTokens),
        autoTruncate: stated(lane.defences.autoTruncate),
        ...(rejection !== 'placeholder' && { patch: stated(rejection) }),
      };
      return { engine: 'simulated', source: 'config', line: 1, lane: `lane ${lane.name}`, facts, identifiers: {} };
    });
  });
  return { file, observations, shared: {}, hasRouter: false, names: [] };
}
