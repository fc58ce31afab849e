import type { Facts, Observation } from '../facts';

/** What a reader has found in one file so far. */
export class Found {
  readonly observations: Observation[] = [];
  /** What is about no node in particular. */
  shared: Facts = {};
  hasRouter = false;
  /** It is a kind of file that we know, even if it says nothing that we need. */
  isUnderstood = false;
}
