// Progress as a file: to keep, to hand in, or to take to another laptop.
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { quote } from '../../../base/format';
import { LIMITS } from '../../../scenario/limits';
import { mergeAttempts, withoutClass } from '../../../tools/workshop/attempts';
import { plainForm } from '../../../tools/workshop/class-code';
import { spellingOf } from '../../../tools/workshop/completion-code';
import type { Progress } from '../../../tools/workshop/schema';
import { Dialog } from '../../shell/dialog';
import { downloadJson } from '../../shell/download';
import { FileButton, Refusal } from '../../shell/file-button';
import { lab } from '../../worker/client';
import { builtInClass, type Classroom } from './use-classroom';

const INDENT = 2;

export function ProgressFiles({ classroom }: { classroom: Classroom }): JSX.Element {
  const [refusal, setRefusal] = useState<string[]>([]);
  const [imported, setImported] = useState('');
  /** A file that may be another learner's than the work that is saved here. */
  const [doubted, setDoubted] = useState<Progress | null>(null);
  const { name, attempts } = classroom.progress;
  const take = (file: Progress, how: 'join' | 'replace'): void => {
    setDoubted(null);
    if (how === 'replace') exportProgress(classroom);
    setImported(importProgress(classroom, file, how));
  };
  const whose = (learner: string): string => (learner.trim() === '' ? 'a learner with no name' : quote(learner));
  return (
    <>
      <button type="button" onClick={() => exportProgress(classroom)}>
        Export progress
      </button>
      <FileButton
        label="Import progress…"
        read={(bytes) => lab.readProgress(bytes)}
        onRead={(file) => {
          setRefusal([]);
          const isSameLearner = spellingOf(name) !== '' && spellingOf(name) === spellingOf(file.name);
          if (isSameLearner || Object.keys(attempts).length === 0) take(file, 'join');
          else setDoubted(file);
        }}
        onRefused={(lines) => {
          setImported('');
          setRefusal(lines);
        }}
      />
      <button type="button" onClick={() => startAgain(classroom)}>
        New learner…
      </button>
      {doubted && (
        <Dialog title="Whose progress is this?" onClose={() => setDoubted(null)}>
          <p>
            This browser has the work of {whose(name)}, and the file has that of {whose(doubted.name)}. Nothing has
            changed yet.
          </p>
          <p>
            <button type="button" class="primary" onClick={() => take(doubted, 'replace')}>
              Another learner’s
            </button>{' '}
            The work that is here is exported as a file, and then replaced.
          </p>
          <p>
            <button type="button" onClick={() => take(doubted, 'join')}>
              Both are mine
            </button>{' '}
            What either has solved counts as solved.
          </p>
        </Dialog>
      )}
      <Refusal lines={refusal} />
      {imported && (
        <p class="notice" role="status">
          {imported}
        </p>
      )}
    </>
  );
}

function startAgain({ progress, coursework, update }: Classroom): void {
  const warning = 'Clear the name, and all work in this class? To keep it, cancel and export it first.';
  if (coursework && confirm(warning))
    update({ name: '', attempts: withoutClass(progress.attempts, coursework.workshop) });
}

function exportProgress({ progress, coursework }: Classroom): void {
  // With its challenges it could be too large to import. And an edition's copy of the standard set is not the whole.
  const tooLarge = new Blob([JSON.stringify(progress, null, INDENT)]).size >= LIMITS.fileBytes;
  const pack = tooLarge || (builtInClass && !coursework?.workshop.revisions) ? null : progress.pack;
  downloadJson(`workshop progress ${progress.name}`, '.json', { ...progress, pack }, INDENT);
}

/** Takes the file's name and class, and says what changed. */
function importProgress({ progress: before, update }: Classroom, file: Progress, how: 'join' | 'replace'): string {
  const name = file.name || (how === 'join' ? before.name : '');
  const attempts = how === 'join' ? mergeAttempts(before.attempts, file.attempts) : file.attempts;
  const { classCode, pack } = builtInClass ?? { classCode: file.classCode, pack: file.pack ?? before.pack };
  update({ name, attempts, ...(!builtInClass && { classCode, pack }) });
  const changed = (label: string, was: string, now: string): string | false =>
    was !== '' && was !== now && `The ${label} is now ${now === '' ? 'empty' : quote(now)}; it was ${quote(was)}.`;
  return [
    how === 'join'
      ? 'Imported. What you had solved is kept.'
      : 'Imported. The work that was here is in your downloads.',
    changed('name', before.name, name),
    changed('class code', before.classCode, classCode),
    plainForm(file.classCode) !== plainForm(classCode) && 'It is from another class, whose work does not show here.',
    JSON.stringify(before.pack) !== JSON.stringify(pack) &&
      'The file brought its own challenges, which are now on show.',
    !builtInClass && !file.pack && pack && 'It is for the standard challenges, so it shows once you go back to those.',
  ]
    .filter(Boolean)
    .join(' ');
}
