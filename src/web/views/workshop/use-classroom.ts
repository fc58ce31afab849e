import { useEffect, useMemo, useRef, useState } from 'preact/hooks';
import { describeProblem } from '../../../base/errors';
import { unpack } from '../../../scenario/link';
import { attemptKey, claimedBy } from '../../../tools/workshop/attempts';
import { plainForm } from '../../../tools/workshop/class-code';
import { startingEntries, type Workshop } from '../../../tools/workshop/entries';
import type { Attempt, Challenge, Progress } from '../../../tools/workshop/schema';
import { packedClass } from '../../shell/edition';
import { useAnswer } from '../../shell/hooks/use-answer';
import { lab } from '../../worker/client';
import type { Answer } from '../../worker/recording';

export type BuiltInClass = Pick<Progress, 'classCode' | 'pack'>;

/** The class code and challenges that a learners' edition was made with. */
export const builtInClass = packedClass ? (unpack(packedClass) as BuiltInClass) : null;

/** A class's challenges, and the learner's work on them. */
export interface Coursework {
  workshop: Workshop;
  attemptAt(challenge: Challenge): Attempt;
  record(challenge: Challenge, change: Partial<Attempt> | null): void;
}

export interface Classroom {
  progress: Progress;
  /** Null where the challenges do not work for the class. */
  coursework: Coursework | null;
  /** False while the coursework is still that of the class code or the file before. */
  current: boolean;
  /** What is wrong with the challenges, or with saving. */
  notices: string[];
  update(change: Partial<Progress>): void;
  /** Present when what is stored cannot be read. */
  discardUnreadable?(): void;
}

/** Outlives the view, so that progress lasts across views even where it cannot be saved. */
let remembered: Stored | undefined;

function useStored(): [Stored | undefined, (next: Stored) => void] {
  const [stored, setStored] = useState(remembered);
  const show = (next: Stored): void => {
    remembered = next;
    setStored(next);
  };
  useEffect(() => {
    if (!remembered || remembered.notice === null) void load().then(show);
    // Another tab has saved. Writing over it from an older copy would lose its work.
    const onStorage = (event: StorageEvent): void => void (event.key === STORAGE_KEY && load().then(show));
    addEventListener('storage', onStorage);
    return () => removeEventListener('storage', onStorage);
  }, []);
  return [stored, (next) => show(save(next))];
}

/** Undefined while it loads. */
export function useClassroom(): Classroom | undefined {
  const [stored, store] = useStored();
  // Files opened from a disk may share one store, so a learners' edition leaves the class that is in it alone.
  const { pack = null, classCode = '' } = builtInClass ?? stored?.progress ?? {};
  const key = useMemo(() => JSON.stringify([pack, plainForm(classCode)]), [pack, classCode]);
  const answer = useAnswer<Answer<Workshop>>(`workshop ${key}`, () => lab.openWorkshop(pack, classCode));
  // The last one stays on show while a class code is being typed.
  const last = useRef<Answer<Workshop> | undefined>(undefined);
  if (stored && answer)
    last.current = answer instanceof Error ? { problems: [{ field: '', message: answer.message }] } : answer;
  const opened = last.current;
  if (!stored || !opened) return undefined;

  const workshop = 'value' in opened ? opened.value : null;
  const latest = (): Stored => remembered ?? stored;
  const attempts = (): Progress['attempts'] =>
    workshop ? claimedBy(workshop, latest().progress.attempts) : latest().progress.attempts;
  const update = (change: Partial<Progress>): void =>
    store({ ...latest(), progress: { ...latest().progress, attempts: attempts(), ...change } });
  const broken =
    'problems' in opened &&
    `These challenges do not work ${classCode ? 'for this class code' : 'with no class code'}. Progress is kept. ${opened.problems.map(describeProblem).join(' ')}`;
  return {
    progress: { ...stored.progress, ...builtInClass, attempts: attempts() },
    coursework: workshop && courseworkOf(workshop, attempts, update),
    current: answer !== undefined,
    notices: [broken, stored.notice].filter((notice) => typeof notice === 'string'),
    update,
    discardUnreadable: stored.keepOff ? () => store({ progress: latest().progress, notice: null }) : undefined,
  };
}

function courseworkOf(
  workshop: Workshop,
  attempts: () => Progress['attempts'],
  update: Classroom['update'],
): Coursework {
  const attemptAt = (challenge: Challenge): Attempt => {
    const saved = attempts()[attemptKey(workshop, challenge)];
    return {
      hints: 0,
      solved: false,
      ...saved,
      inputs: { ...startingEntries(challenge, workshop.variables), ...saved?.inputs },
    };
  };
  return {
    workshop,
    attemptAt,
    record(challenge, change) {
      const key = attemptKey(workshop, challenge);
      const { [key]: _, ...others } = attempts();
      update({ attempts: change ? { ...others, [key]: { ...attemptAt(challenge), ...change } } : others });
    },
  };
}

const STORAGE_KEY = 'kv-leak-lab.workshop';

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

interface Stored {
  progress: Progress;
  /** Why it is not all being saved, if it is not. */
  notice: string | null;
  /** What is stored could not be read, so it must not be overwritten. */
  keepOff?: boolean;
}

async function load(): Promise<Stored> {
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

function save(stored: Stored): Stored {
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
