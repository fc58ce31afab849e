import type { Facts, Sighting } from '../facts';

/** What a reader has found in one file so far. */
export class Found {
  readonly sightings: Sighting[] = [];
  /** What is about no node in particular. */
  shared: Facts = {};
  hasRouter = false;
  /** It is a kind of file that we know, even if it says nothing that we need. */
  isUnderstood = false;
}
