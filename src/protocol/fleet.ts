// The workers of a deployment, and how it looks to one pair of them.

import { required } from '../base/required';
import type { EngineConfig, Fleet, Rejection } from './config';
import type { Pair, Party, PoolConfig, PoolId, Role, WorkerConfig, WorkerId } from './workers';
import { ROLES, workerId } from './workers';

export type Workers = Pick<EngineConfig, 'workers'>;

export function workersOf(fleet: Fleet): WorkerConfig[] {
  return ROLES.flatMap((role) =>
    (fleet[`${role}Workers`] ?? [{}]).map(({ poolTokens = fleet[`${role}PoolTokens`] }, index) => ({
      id: workerId(role, index),
      role,
      index,
      poolId: workerId(role, index) as PoolId,
      poolPages: Math.floor(poolTokens / fleet.pageTokens),
    })),
  );
}

export const HOST_POOL = 'host' as PoolId;

export type Pools = Pick<EngineConfig, 'workers' | 'pageTokens' | 'prefixCache' | 'hostPoolTokens'>;

/** Zero where there is no host tier. */
export function hostPages({ prefixCache, hostPoolTokens = 0, pageTokens }: Omit<Pools, 'workers'>): number {
  return prefixCache ? Math.floor(hostPoolTokens / pageTokens) : 0;
}

export function poolsOf(config: Pools): PoolConfig[] {
  const pools = config.workers.map(({ poolId, poolPages }) => ({ id: poolId, pages: poolPages }));
  return hostPages(config) > 0 ? [...pools, { id: HOST_POOL, pages: hostPages(config) }] : pools;
}

/** What a copy is for: a `store` goes into the host tier, a `load` comes out of it, and a `handoff` goes from prefill to decode. */
export type Leg = 'store' | 'load' | 'handoff';

export function legOf({ from, to }: { from: PoolId; to: PoolId }): Leg {
  if (from === HOST_POOL) return 'load';
  return to === HOST_POOL ? 'store' : 'handoff';
}

export function workerOf({ workers }: Workers, id: WorkerId): WorkerConfig {
  return required(
    workers.find((worker) => worker.id === id),
    'worker',
  );
}

export function ownerOf({ workers }: Workers, pool: PoolId): WorkerConfig {
  return required(
    workers.find((worker) => worker.poolId === pool),
    'owner of the pool',
  );
}

export function roleOf(config: Workers, worker: WorkerId): Role;
export function roleOf(config: Workers, party: Party): Role | 'router';
export function roleOf(config: Workers, party: Party): Role | 'router' {
  return party === 'router' ? party : workerOf(config, party).role;
}

export function ofRole({ workers }: Workers, role: Role): WorkerConfig[] {
  return workers.filter((worker) => worker.role === role);
}

export function isFleet({ workers }: Workers): boolean {
  return workers.length > ROLES.length;
}

/** A worker's own engine, or else the lane's. */
export function rejectionOf({ role, index }: WorkerConfig, config: EngineConfig): Rejection {
  return config[`${role}Workers`]?.[index]?.rejection ?? config.rejection;
}

/** The field of a deployment that sizes this worker's pool. */
export function poolField({ role, index }: WorkerConfig, config: EngineConfig): string {
  return config[`${role}Workers`]?.[index]?.poolTokens ? `${role}Workers[${index}].poolTokens` : `${role}PoolTokens`;
}

/** The lane with the pools of these two workers, and their prefill's engine. That decides what becomes of a length. */
export function configForPair(config: EngineConfig, pair: Pair): EngineConfig {
  const [prefill, decode] = [workerOf(config, pair.prefill), workerOf(config, pair.decode)];
  return {
    ...config,
    prefillPoolTokens: prefill.poolPages * config.pageTokens,
    decodePoolTokens: decode.poolPages * config.pageTokens,
    rejection: rejectionOf(prefill, config),
  };
}
