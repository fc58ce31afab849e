import type { PoolOwner } from '../../../protocol/workers';

/** What is being inspected. `lane` and `request` are indexes into the scenario. */
export type Selection =
  | { kind: 'page'; lane: number; worker: PoolOwner; page: number }
  | { kind: 'token'; lane: number; request: number; index: number }
  | { kind: 'request'; request: number };

/** A map that is magnified `scale` times, about a slot of its pool. That is the same place on a screen of any shape. */
export interface Zoom {
  lane: number;
  worker: PoolOwner;
  slot: number;
  scale: number;
}
