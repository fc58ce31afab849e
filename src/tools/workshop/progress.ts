import { InputError, inputError } from '../../base/errors';
import { checkAgainst, checkVersion } from '../../scenario/fields';
import { withRevisions } from './attempts';
import { hasField } from './pack';
import { readChallengeSet } from './revisions';
import { type Progress, progressSchema, WORKSHOP_VERSION } from './schema';

/** The challenge file inside is not judged here: whatever is wrong with it, the learner's work still opens. */
export function readProgress(file: unknown): Progress {
  checkVersion(file, WORKSHOP_VERSION);
  if (hasField(file, 'challenges')) throw inputError('This is a challenge file. Open it with Load challenges.');
  const progress = checkAgainst(progressSchema, file);
  return progress.byRevision ? progress : { ...progress, byRevision: true, attempts: upgradedAttempts(progress) };
}

function upgradedAttempts({ attempts, pack }: Progress): Progress['attempts'] {
  try {
    return withRevisions(attempts, readChallengeSet(pack));
  } catch (error) {
    if (error instanceof InputError) return attempts;
    throw error;
  }
}
