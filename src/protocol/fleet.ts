// The workers of a deployment, and how it looks to one pair of them.

import { required } from '../base/required';
import type { EngineConfig, Fleet, Rejection } from './config';
import type { Pair, Role, WorkerConfig, WorkerId } from './workers';
import { indexOfWorker, ROLES, workerId } from './workers';

export function workersOf(fleet: Fleet): WorkerConfig[] {
  return ROLES.flatMap((role) =>
    (fleet[`${role}Workers`] ?? [{}]).map(({ poolTokens = fleet[`${role}PoolTokens`] }, index) => ({
      id: workerId(role, index),
      role,
      poolPages: Math.floor(poolTokens / fleet.pageTokens),
    })),
  );
}

export function ofRole({ workers }: Pick<EngineConfig, 'workers'>, role: Role): WorkerConfig[] {
  return workers.filter((worker) => worker.role === role);
}

export function isFleet({ workers }: Pick<EngineConfig, 'workers'>): boolean {
  return workers.length > ROLES.length;
}

/** A worker's own engine, or else the lane's. */
export function rejectionOf({ id, role }: WorkerConfig, config: EngineConfig): Rejection {
  return config[`${role}Workers`]?.[indexOfWorker(id)]?.rejection ?? config.rejection;
}

/** The lane with the pools of these two workers, and their prefill's engine. That decides what becomes of a length. */
export function configForPair(config: EngineConfig, pair: Pair): EngineConfig {
  const workerOf = (id: WorkerId): WorkerConfig =>
    required(
      config.workers.find((worker) => worker.id === id),
      'worker',
    );
  const [prefill, decode] = [workerOf(pair.prefill), workerOf(pair.decode)];
  return {
    ...config,
    prefillPoolTokens: prefill.poolPages * config.pageTokens,
    decodePoolTokens: decode.poolPages * config.pageTokens,
    rejection: rejectionOf(prefill, config),
  };
}
