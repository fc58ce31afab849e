// The workers that a trace is replayed on: one pair of given sizes, or the fleet of a scenario.
import { greatest, least } from 'd3';
import { inputError } from '../../base/errors';
import { count, plural } from '../../base/format';
import { required } from '../../base/required';
import { type Deployment, limitFor, NO_DEFENCES, type Rejection } from '../../protocol/config';
import { ROLES, type Role } from '../../protocol/workers';
import { deploymentOf } from '../../scenario/lanes';
import type { ScenarioFile } from '../../scenario/types';

export interface Sizes {
  contextTokens: number;
  prefillPoolTokens: number;
  decodePoolTokens: number;
  pageTokens: number;
}

export interface ReplayWorker {
  name?: string;
  poolTokens: number;
  rejection: Rejection;
}

export interface ReplayFleet {
  contextTokens: number;
  pageTokens: number;
  workers: Record<Role, ReplayWorker[]>;
  /** What else its scenario says. Sizes that were typed have none. */
  scenario?: Pick<Deployment, 'routing' | 'rules' | 'reservedDecodeTokens'> & {
    hasDefences: boolean;
    guessesPool: boolean;
  };
}

const MAX_POOL_PAGES = 2 ** 22;

export function pairOf({ contextTokens, pageTokens, prefillPoolTokens, decodePoolTokens }: Sizes): ReplayFleet {
  const one = (poolTokens: number): ReplayWorker[] => [{ poolTokens, rejection: 'placeholder' }];
  return { contextTokens, pageTokens, workers: { prefill: one(prefillPoolTokens), decode: one(decodePoolTokens) } };
}

/** The workers of a scenario's first lane, at their real sizes, unless `changes` has others. */
export function fleetOf(scenario: ScenarioFile, changes: Partial<Sizes> = {}): ReplayFleet {
  const lane = required(scenario.lanes[0], 'lane');
  if (lane.policy !== undefined)
    throw inputError('is not run in a replay, which uses the built-in engines. Remove it.', 'lanes[0].policy');
  if (lane.bugs?.length)
    throw inputError(
      'are not run in a replay, which looks only for the placeholder leak. Remove them.',
      'lanes[0].bugs',
    );
  const deployment = deploymentOf({ deployment: { ...scenario.deployment, chunkTokens: 1 } }, lane);
  const workersOf = (role: Role): ReplayWorker[] => {
    const pool = `${role}PoolTokens` as const;
    const listed: readonly Partial<ReplayWorker>[] = deployment[`${role}Workers`] ?? [{}];
    const real = scenario.scaledFrom?.[pool];
    if (real && real.length !== listed.length) {
      const counts = `has ${plural(real.length, 'size')} for ${plural(listed.length, 'worker')}`;
      throw inputError(`${counts}. Give one for each.`, `scaledFrom.${pool}`);
    }
    return listed.map(({ name, poolTokens = deployment[pool], rejection = lane.rejection }, index) => ({
      name,
      poolTokens: changes[pool] ?? real?.[index] ?? poolTokens,
      rejection,
    }));
  };
  const { routing, rules, reservedDecodeTokens } = deployment;
  const hasDefences = Object.entries(lane.defences ?? {}).some(
    ([defence, value]) => value !== NO_DEFENCES[defence as keyof typeof NO_DEFENCES],
  );
  const guessesPool = Boolean(scenario.prefillPoolGuessed && !changes.prefillPoolTokens);
  return {
    contextTokens: changes.contextTokens ?? scenario.scaledFrom?.contextTokens ?? deployment.contextTokens,
    pageTokens: changes.pageTokens ?? deployment.pageTokens,
    workers: { prefill: workersOf('prefill'), decode: workersOf('decode') },
    scenario: { routing, rules, reservedDecodeTokens, hasDefences, guessesPool },
  };
}

export function checkPools(fleet: ReplayFleet): ReplayFleet {
  for (const role of ROLES) {
    for (const worker of fleet.workers[role]) {
      const pages = usableTokens(fleet, worker) / fleet.pageTokens;
      if (pages >= 1 && pages <= MAX_POOL_PAGES) continue;
      throw inputError(
        `The ${role} pool has ${count(pages)} pages, and must have 1 to ${count(MAX_POOL_PAGES)}. Change its size or the page size.`,
      );
    }
  }
  return fleet;
}

export function hasBug({ rejection }: ReplayWorker): boolean {
  return rejection === 'placeholder';
}

export function usableTokens({ pageTokens }: ReplayFleet, { poolTokens }: ReplayWorker): number {
  return poolTokens - (poolTokens % pageTokens);
}

/** The shortest prompt that it rejects. */
export function limitOf(fleet: ReplayFleet, worker: ReplayWorker): number {
  return limitFor(fleet.contextTokens, usableTokens(fleet, worker));
}

/** The smallest prefill worker that has the bug, or else the smallest. */
export function prefillAtRisk({ workers: { prefill } }: ReplayFleet): ReplayWorker {
  const buggy = prefill.filter(hasBug);
  return required(
    least(buggy.length > 0 ? buggy : prefill, ({ poolTokens }) => poolTokens),
    'prefill worker',
  );
}

/** Those of the pair of workers that disagree the most. */
export function sizesAtRisk(fleet: ReplayFleet): Sizes {
  return {
    contextTokens: fleet.contextTokens,
    prefillPoolTokens: prefillAtRisk(fleet).poolTokens,
    decodePoolTokens: greatest(fleet.workers.decode.map(({ poolTokens }) => poolTokens)) ?? 0,
    pageTokens: fleet.pageTokens,
  };
}
