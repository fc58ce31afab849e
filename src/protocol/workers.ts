export const ROLES = ['prefill', 'decode'] as const;
export type Role = (typeof ROLES)[number];

/** A worker's name, as traces, schedules and links show it. For its role or index, ask `workerOf` in fleet.ts. */
export type WorkerId = Role | `${Role}-${number}`;

/** Whatever has a pool. */
export type PoolOwner = WorkerId | 'host';

export type Party = 'router' | WorkerId;

/** Names a KV pool. A worker's own pool is called after it, but the two are different things, and the types do not mix. */
export type PoolId = string & { readonly brand: 'pool' };

export interface WorkerConfig {
  readonly id: WorkerId;
  readonly role: Role;
  /** Its place among the workers of its role, from 0. */
  readonly index: number;
  readonly poolId: PoolId;
  readonly poolPages: number;
}

export interface PoolConfig {
  readonly id: PoolId;
  readonly pages: number;
}

/** The two workers that serve a request. */
export type Pair = Readonly<Record<Role, WorkerId>>;

/** The first of a role goes by the role's name. Stored schedules and links depend on these names. */
export function workerId(role: Role, index: number): WorkerId {
  return index === 0 ? role : `${role}-${index}`;
}
