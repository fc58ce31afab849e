export const ROLES = ['prefill', 'decode'] as const;
export type Role = (typeof ROLES)[number];

/** Names a worker, and with it its pool. The first of a role goes by the role's name, as stored schedules call it. */
export type WorkerId = Role | `${Role}-${number}`;

export type Party = 'router' | WorkerId;

export interface WorkerConfig {
  id: WorkerId;
  role: Role;
  poolPages: number;
}

export function roleOf(worker: WorkerId): Role {
  return worker.startsWith('prefill') ? 'prefill' : 'decode';
}
