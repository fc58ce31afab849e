import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { quote } from '../../../base/format';
import { LIMITS } from '../../../scenario/limits';
import { mergeAttempts, withoutClass } from '../../../tools/workshop/attempts';
import { plainForm } from '../../../tools/workshop/class-code';
import type { Progress } from '../../../tools/workshop/schema';
import { downloadJson } from '../../shell/download';
import { FileButton, Refusal } from '../../shell/file-button';
import { lab } from '../../worker/client';
import { builtInClass } from './built-in-class';
import type { Classroom } from './use-classroom';

const INDENT = 2;

export function ProgressFiles({ classroom }: { classroom: Classroom }): JSX.Element {
  const [refusal, setRefusal] = useState<string[]>([]);
  const [imported, setImported] = useState('');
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
          setImported(importProgress(classroom, file));
        }}
        onRefused={(lines) => {
          setImported('');
          setRefusal(lines);
        }}
      />
      <button type="button" onClick={() => startAgain(classroom)}>
        New learner…
      </button>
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
function importProgress({ progress: before, update }: Classroom, file: Progress): string {
  const name = file.name || before.name;
  const { classCode, pack } = builtInClass ?? { classCode: file.classCode, pack: file.pack ?? before.pack };
  update({ name, attempts: mergeAttempts(before.attempts, file.attempts), ...(!builtInClass && { classCode, pack }) });
  const changed = (label: string, was: string, now: string): string | false =>
    was !== '' && was !== now && `The ${label} is now ${now === '' ? 'empty' : quote(now)}; it was ${quote(was)}.`;
  return [
    'Imported. What you had solved is kept.',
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
