import { describeProblem } from '../../../base/errors';
import type { Progress } from '../../../tools/workshop/schema';
import { lab } from '../../worker/client';

export const STORAGE_KEY = 'kv-leak-lab.workshop';

const BLANK: Progress = {
  format: 'kv-leak-lab-progress',
  version: 1,
  name: '',
  classCode: '',
  pack: null,
  byRevision: true,
  attempts: {},
};
const NOT_SAVED =
  'This browser is not letting the page save, so your progress lasts only until you reload. Export it to keep it.';
const PACK_NOT_SAVED =
  'Your progress is saved, but the challenge file is too large for this browser to keep. Load it again after a reload.';

export interface Stored {
  progress: Progress;
  /** Why it is not all being saved, if it is not. */
  notice: string | null;
  /** What is stored could not be read, so it must not be overwritten. */
  keepOff?: boolean;
}

export async function load(): Promise<Stored> {
  let text: string | null;
  try {
    text = localStorage.getItem(STORAGE_KEY);
  } catch {
    return { progress: BLANK, notice: NOT_SAVED };
  }
  if (text === null) return { progress: BLANK, notice: null };
  const answer = await lab.readProgress(new TextEncoder().encode(text));
  if ('value' in answer) return { progress: answer.value, notice: null };
  const reason = answer.problems.map(describeProblem).join(' ');
  return {
    progress: BLANK,
    keepOff: true,
    notice: `The saved progress could not be read, and is left as it is: ${reason} Export what you do now to keep it.`,
  };
}

export function save(stored: Stored): Stored {
  if (stored.keepOff) return stored;
  if (write(stored.progress)) return { ...stored, notice: null };
  return { ...stored, notice: write({ ...stored.progress, pack: null }) ? PACK_NOT_SAVED : NOT_SAVED };
}

function write(progress: Progress): boolean {
  try {
    localStorage.setItem(STORAGE_KEY, JSON.stringify(progress));
    return true;
  } catch {
    return false;
  }
}
