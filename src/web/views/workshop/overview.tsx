import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { completionCode } from '../../../tools/workshop/class-code';
import { fillText } from '../../../tools/workshop/template';
import { Dialog } from '../../shell/dialog';
import { downloadJson } from '../../shell/download';
import { FileButton, Refusal } from '../../shell/file-button';
import { FRESH_STAGE, type Navigation } from '../../shell/route/route';
import { lab } from '../../worker/client';
import { NameField, OwnChallenges } from './class-setup';
import { SelfCheck } from './self-check';
import type { Classroom } from './use-progress';

export function Overview({
  classroom,
  navigation: { go },
}: {
  classroom: Classroom;
  navigation: Navigation;
}): JSX.Element {
  const { progress, workshop, update, merge, attemptAt, notice, discardUnreadable } = classroom;
  const { pack, variables } = workshop;
  const [refusal, setRefusal] = useState<string[]>([]);
  const [imported, setImported] = useState('');
  const [checking, setChecking] = useState(false);
  const solved = pack.challenges.map((challenge) => attemptAt(challenge).solved);
  const core = pack.challenges.filter((challenge) => challenge.core);
  return (
    <main class="paper workshop">
      <div class="row tabs">
        <h1>Workshop: {pack.title}</h1>
        <span class="row">
          <button type="button" onClick={() => setChecking(true)}>
            Check this laptop
          </button>
          <button type="button" onClick={() => go({ view: 'trainer', sheet: 'guide' })}>
            For trainers
          </button>
        </span>
      </div>
      {checking && (
        <Dialog title="Laptop check" onClose={() => setChecking(false)}>
          <SelfCheck saving={!discardUnreadable} />
        </Dialog>
      )}
      {notice && (
        <p class="notice warn" role="alert">
          {notice}{' '}
          {discardUnreadable && (
            <button
              type="button"
              onClick={() => confirm('Discard the saved progress for good?') && discardUnreadable()}
            >
              Discard it
            </button>
          )}
        </p>
      )}
      <div class="row setup">
        <NameField label="Class code" value={progress.classCode} onInput={(classCode) => update({ classCode })} />
        <NameField label="Your name" value={progress.name} onInput={(name) => update({ name })} />
        <p class="quiet">
          Your trainer gives the class code, which sets the flags and sizes. Work is kept under the code that it was
          done with. On your own, leave it empty. New to this? Take the Story first.
        </p>
      </div>
      <ol class="challenges">
        {pack.challenges.map((challenge, index) => (
          <li key={challenge.id} class={`card ${solved[index] ? 'solved' : ''}`}>
            <h2>
              <button type="button" class="plain" onClick={() => go({ ...FRESH_STAGE, challenge: challenge.id })}>
                {index + 1}. {challenge.title}
              </button>
            </h2>
            <p>{fillText(challenge.goal, variables)}</p>
            <p class="row">
              {challenge.core && <span class="tag">Core</span>}
              {solved[index] && <b class="good">✓ Solved</b>}
            </p>
          </li>
        ))}
      </ol>
      <section class="card hand-in">
        <h2>
          {solved.filter(Boolean).length} of {solved.length} solved,{' '}
          {core.filter((challenge) => attemptAt(challenge).solved).length} of {core.length} core
        </h2>
        {solved.includes(true) && progress.name.trim() === '' && <p>Enter your name above to get a completion code.</p>}
        {solved.includes(true) && progress.name.trim() !== '' && (
          <p>
            {' '}
            Completion code: <code>{completionCode(pack.id, progress.classCode, progress.name, solved)}</code> Hand it
            in with your name. It is no proof against cheating: this page holds the answers, and makes the code.
          </p>
        )}
        <div class="row">
          <button type="button" onClick={() => downloadJson('workshop progress', '.json', progress, 2)}>
            Export progress
          </button>
          <FileButton
            label="Import progress…"
            read={(bytes) => lab.readProgress(bytes)}
            onRead={(other) => {
              setRefusal([]);
              setImported(merge(other));
            }}
            onRefused={(lines) => {
              setImported('');
              setRefusal(lines);
            }}
          />
          <OwnChallenges classroom={classroom} />
          <Refusal lines={refusal} />
          {imported && (
            <p class="notice" role="status">
              {imported}
            </p>
          )}
        </div>
      </section>
    </main>
  );
}
