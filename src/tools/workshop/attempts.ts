// Where a learner's work on a challenge is kept in their progress.
import { hashOf } from './class-code';
import type { ChallengeSet, Workshop } from './entries';
import type { Challenge, Progress } from './schema';

type Attempts = Progress['attempts'];

export const STANDARD_ID = 'standard';

function revisionSuffix({ pack, revisions, standardIds }: ChallengeSet, { id }: Challenge): string {
  return revisions && !standardIds.includes(id)
    ? `@${revisions[pack.challenges.findIndex((challenge) => challenge.id === id)]}`
    : '';
}

function keyOfAnyRevision({ pack, classCode }: Workshop, { id }: Challenge): string {
  return [pack.id, classCode, id].join('/');
}

export function attemptKey(workshop: Workshop, challenge: Challenge): string {
  return keyOfAnyRevision(workshop, challenge) + revisionSuffix(workshop, challenge);
}

/** What solving it earns, for a scoreboard. It is never in a run, so no other challenge can leak it. */
export function flagOf(workshop: Workshop, challenge: Challenge): string {
  return `kvlab{${hashOf(['flag', attemptKey(workshop, challenge)]).slice(0, 16)}}`;
}

export function solvedAnotherRevision(attempts: Attempts, workshop: Workshop, challenge: Challenge): boolean {
  const start = `${keyOfAnyRevision(workshop, challenge)}@`;
  return Object.entries(attempts).some(
    ([key, { solved }]) => solved && `${key}@`.startsWith(start) && key !== attemptKey(workshop, challenge),
  );
}

/** The first release's keys name no revision. This files them under those of the set that they are taken to be for. */
export function withRevisions(attempts: Attempts, set: ChallengeSet): Attempts {
  const filed = { ...attempts };
  for (const [key, attempt] of Object.entries(attempts)) {
    const challenge = set.pack.challenges.find(({ id }) => key.endsWith(`/${id}`));
    if (!set.revisions || !challenge || !key.startsWith(`${set.pack.id}/`)) continue;
    const revised = key + revisionSuffix(set, challenge);
    if (!filed[revised]?.solved && (attempt.solved || !filed[revised])) filed[revised] = attempt;
    // Work on an edited copy cannot be told from work on the standard set, so both keep it.
    if (set.pack.id !== STANDARD_ID) delete filed[key];
  }
  return filed;
}

/** Old work on a trainer's file goes to the first revision of it that is opened. The standard set's never does. */
export function claimedBy(set: ChallengeSet, attempts: Attempts): Attempts {
  return set.pack.id === STANDARD_ID ? attempts : withRevisions(attempts, set);
}

/** The other's work wins, but what was solved in either stays solved. */
export function mergeAttempts(own: Attempts, other: Attempts): Attempts {
  const solvedOnlyHere = Object.entries(own).filter(([key, { solved }]) => solved && !other[key]?.solved);
  return { ...own, ...other, ...Object.fromEntries(solvedOnlyHere) };
}

export function withoutClass(attempts: Attempts, { pack, classCode }: Workshop): Attempts {
  return Object.fromEntries(Object.entries(attempts).filter(([key]) => !key.startsWith(`${pack.id}/${classCode}/`)));
}
