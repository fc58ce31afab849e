import type { WorkerId } from '../../../protocol/workers';

/** What is being inspected. `lane` and `request` are indexes into the scenario. */
export type Selection =
  | { kind: 'page'; lane: number; worker: WorkerId; page: number }
  | { kind: 'token'; lane: number; request: number; index: number }
  | { kind: 'request'; request: number };

/** A map that is magnified `scale` times, about a slot of its pool. That is the same place on a screen of any shape. */
export interface Zoom {
  lane: number;
  worker: WorkerId;
  slot: number;
  scale: number;
}
