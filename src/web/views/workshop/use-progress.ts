import { useEffect, useRef, useState } from 'preact/hooks';
import { describeProblem } from '../../../base/errors';
import { quote } from '../../../base/format';
import { plainForm } from '../../../tools/workshop/class-code';
import { startingEntries, type Workshop } from '../../../tools/workshop/entries';
import type { Attempt, Challenge, Progress } from '../../../tools/workshop/schema';
import { useAnswer } from '../../shell/hooks/use-answer';
import { lab } from '../../worker/client';
import type { Answer } from '../../worker/recording';

const STORAGE_KEY = 'kv-leak-lab.workshop';
const BLANK: Progress = {
  format: 'kv-leak-lab-progress',
  version: 1,
  name: '',
  classCode: '',
  pack: null,
  attempts: {},
};
const NOT_SAVED =
  'This browser is not letting the page save, so your progress lasts only until you reload. Export it to keep it.';

export interface Classroom {
  progress: Progress;
  workshop: Workshop;
  /** Why progress is not being saved, if it is not. */
  notice: string | null;
  update(change: Partial<Progress>): void;
  /** Takes another copy's class and name, and says what changed. What was solved in either stays solved. */
  merge(other: Progress): string;
  /** Present when what is stored cannot be read. */
  discardUnreadable?(): void;
  attemptAt(challenge: Challenge): Attempt;
  record(challenge: Challenge, change: Partial<Attempt> | null): void;
}

interface Stored {
  progress: Progress;
  notice: string | null;
  /** What is stored could not be read, so it must not be overwritten. */
  keepOff?: boolean;
}

/** Outlives the view, so that progress lasts across views even where it cannot be saved. */
let remembered: Stored | undefined;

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
  try {
    localStorage.setItem(STORAGE_KEY, JSON.stringify(stored.progress));
    return { ...stored, notice: null };
  } catch {
    return { ...stored, notice: NOT_SAVED };
  }
}

function describeImport(before: Progress, after: Progress, file: Progress): string {
  const changed = (label: string, was: string, now: string): string | false =>
    was !== '' && was !== now && `The ${label} is now ${now === '' ? 'empty' : quote(now)}; it was ${quote(was)}.`;
  return [
    'Imported. What you had solved is kept.',
    changed('name', before.name, after.name),
    changed('class code', before.classCode, after.classCode),
    JSON.stringify(before.pack) !== JSON.stringify(after.pack) &&
      'The file brought its own challenges, which are now on show.',
    !file.pack && after.pack && 'It is for the standard challenges, so it shows once you go back to those.',
  ]
    .filter(Boolean)
    .join(' ');
}

/** Undefined while it loads. */
export function useClassroom(): Classroom | undefined {
  const [stored, setStored] = useState(remembered);
  useEffect(() => {
    const reload = async (): Promise<void> => {
      remembered = await load();
      setStored(remembered);
    };
    if (!remembered || remembered.notice === null) void reload();
    // Another tab has saved. Writing over it from an older copy would lose its work.
    const onStorage = (event: StorageEvent): void => void (event.key === STORAGE_KEY && reload());
    addEventListener('storage', onStorage);
    return () => removeEventListener('storage', onStorage);
  }, []);
  const { pack = null, classCode = '' } = stored?.progress ?? {};
  const opened = useAnswer<Answer<Workshop>>(`workshop ${JSON.stringify([pack, plainForm(classCode)])}`, () =>
    lab.openWorkshop(pack, classCode),
  );
  // The last one stays on show while a class code is being typed.
  const last = useRef<Workshop | undefined>(undefined);
  if (opened && 'value' in opened) last.current = opened.value;
  const workshop = last.current;
  if (!stored || !workshop) return undefined;

  const current = (): Progress => (remembered ?? stored).progress;
  const update = (change: Partial<Progress>): void => {
    remembered = save({ ...stored, progress: { ...current(), ...change } });
    setStored(remembered);
  };
  const keyOf = ({ id }: Challenge): string => [workshop.pack.id, plainForm(classCode), id].join('/');
  const attemptAt = (challenge: Challenge): Attempt => {
    const saved = current().attempts[keyOf(challenge)];
    return {
      hints: 0,
      solved: false,
      ...saved,
      inputs: { ...startingEntries(challenge, workshop.variables), ...saved?.inputs },
    };
  };
  return {
    progress: stored.progress,
    workshop,
    notice:
      opened && 'problems' in opened
        ? `These challenges do not work for this class code. ${opened.problems.map(describeProblem).join(' ')}`
        : stored.notice,
    update,
    attemptAt,
    discardUnreadable: stored.keepOff
      ? () => {
          remembered = save({ progress: current(), notice: null });
          setStored(remembered);
        }
      : undefined,
    merge(other) {
      const solvedHere = Object.entries(current().attempts).filter(
        ([key, attempt]) => attempt.solved && !other.attempts[key]?.solved,
      );
      const before = current();
      const attempts = { ...before.attempts, ...other.attempts, ...Object.fromEntries(solvedHere) };
      update({ ...other, name: other.name || before.name, pack: other.pack ?? before.pack, attempts });
      return describeImport(before, current(), other);
    },
    record(challenge, change) {
      const { [keyOf(challenge)]: _, ...others } = current().attempts;
      update({ attempts: change ? { ...others, [keyOf(challenge)]: { ...attemptAt(challenge), ...change } } : others });
    },
  };
}
