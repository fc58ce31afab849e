// What can be wrong with one lane's workers, and with the requests that name them.

import { sum } from '../base/collections';
import type { Problem } from '../base/errors';
import { count, plural, quote } from '../base/format';
import { required } from '../base/required';
import { workersOf } from '../protocol/fleet';
import { ROLES } from '../protocol/workers';
import { deploymentOf } from './lanes';
import { LIMITS } from './limits';
import type { Scenario } from './types';

export function* fleetProblems(scenario: Scenario, laneIndex: number): Iterable<Problem> {
  const lane = required(scenario.lanes[laneIndex], 'lane');
  const deployment = deploymentOf(scenario, lane);
  const { pageTokens } = deployment;
  const place = (overridden: unknown): string => `${overridden ? `lanes[${laneIndex}].` : ''}deployment`;
  const tooSmall = `is less than one page. Use ${pageTokens} or more, or smaller pages.`;
  for (const role of ROLES) {
    const [pool, list, pin] = [`${role}PoolTokens`, `${role}Workers`, `${role}Worker`] as const;
    const workers = deployment[list] ?? [{}];
    if (deployment[pool] < pageTokens) {
      yield { field: `${place(lane.deployment?.[pool] ?? lane.deployment?.pageTokens)}.${pool}`, message: tooSmall };
    }
    for (const [index, { poolTokens = pageTokens }] of workers.entries()) {
      if (poolTokens >= pageTokens) continue;
      yield { field: `${place(lane.deployment?.[list])}.${list}[${index}].poolTokens`, message: tooSmall };
    }
    for (const [index, request] of scenario.requests.entries()) {
      if ((request[pin] ?? 0) < workers.length) continue;
      const has = `lane ${quote(lane.name)} has ${plural(workers.length, `${role} worker`)}`;
      yield { field: `requests[${index}].${pin}`, message: `is ${request[pin]}, and ${has}, counted from 0.` };
    }
  }
  const tokens = sum(workersOf(deployment).map(({ poolPages }) => poolPages * pageTokens));
  if (tokens > LIMITS.fleetTokens) {
    yield {
      field: place(lane.deployment),
      message: `has pools of ${count(tokens)} tokens in all. Use ${count(LIMITS.fleetTokens)} or fewer.`,
    };
  }
}
