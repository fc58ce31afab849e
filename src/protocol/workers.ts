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

/** The two workers that serve a request. */
export type Pair = Readonly<Record<Role, WorkerId>>;

export function workerId(role: Role, index: number): WorkerId {
  return index === 0 ? role : `${role}-${index}`;
}

export function indexOfWorker(worker: WorkerId): number {
  return Number(worker.split('-')[1] ?? 0);
}

export function roleOf(worker: WorkerId): Role {
  return worker.startsWith('prefill') ? 'prefill' : 'decode';
}
