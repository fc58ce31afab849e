import './overview.css';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { flagOf, solvedAnotherRevision } from '../../../tools/workshop/attempts';
import { completionCode } from '../../../tools/workshop/completion-code';
import type { Progress } from '../../../tools/workshop/schema';
import { fillText } from '../../../tools/workshop/template';
import { Dialog } from '../../shell/dialog';
import { isLearnersEdition } from '../../shell/edition';
import { FRESH_STAGE, type Navigation } from '../../shell/route/route';
import { NameField, Notices, OwnChallenges } from './class-setup';
import { Copyable } from './copyable';
import { ProgressFiles } from './progress-files';
import { SelfCheck } from './self-check';
import type { Classroom, Coursework } from './use-classroom';

export function Overview({
  classroom,
  navigation: { go },
}: {
  classroom: Classroom;
  navigation: Navigation;
}): JSX.Element {
  const { progress, coursework, update, discardUnreadable } = classroom;
  const [checking, setChecking] = useState(false);
  return (
    <main class="paper workshop">
      <div class="row tabs">
        <h1>Workshop{coursework && `: ${coursework.workshop.pack.title}`}</h1>
        <span class="row">
          <button type="button" onClick={() => setChecking(true)}>
            Check this laptop
          </button>
          {!isLearnersEdition && (
            <button type="button" onClick={() => go({ view: 'trainer', sheet: 'class' })}>
              For trainers
            </button>
          )}
        </span>
      </div>
      {checking && (
        <Dialog title="Laptop check" onClose={() => setChecking(false)}>
          <SelfCheck saving={!discardUnreadable} />
        </Dialog>
      )}
      <div class="row setup">
        {!isLearnersEdition && (
          <NameField label="Class code" value={progress.classCode} onInput={(classCode) => update({ classCode })} />
        )}
        <NameField label="Your name" value={progress.name} onInput={(name) => update({ name })} />
        <p class="quiet">
          {isLearnersEdition
            ? `This file is for class ${progress.classCode}. Each challenge that you solve gives a flag.`
            : 'Your trainer gives the class code, which sets the flags and sizes. Work is kept under the code that it was done with. On your own, leave it empty.'}{' '}
          New to this? Take the Story first.
        </p>
      </div>
      <Notices classroom={classroom} />
      {coursework && (
        <Cards
          coursework={coursework}
          attempts={progress.attempts}
          onOpen={(challenge) => go({ ...FRESH_STAGE, challenge })}
        />
      )}
      <section class="card hand-in">
        {coursework && <Score coursework={coursework} name={progress.name.trim()} />}
        <div class="row">
          <ProgressFiles classroom={classroom} />
          {!isLearnersEdition && <OwnChallenges classroom={classroom} />}
        </div>
      </section>
    </main>
  );
}

interface CardsProps {
  coursework: Coursework;
  attempts: Progress['attempts'];
  onOpen(id: string): void;
}

function Cards({ coursework: { workshop, attemptAt }, attempts, onOpen }: CardsProps): JSX.Element {
  return (
    <ol class="challenges">
      {workshop.pack.challenges.map((challenge, index) => {
        const { solved } = attemptAt(challenge);
        return (
          <li key={challenge.id} class={`card ${solved ? 'solved' : ''}`}>
            <h2>
              <button type="button" class="plain" onClick={() => onOpen(challenge.id)}>
                {index + 1}. {challenge.title}
              </button>
            </h2>
            <p>{fillText(challenge.goal, workshop.variables)}</p>
            <p class="row">
              {challenge.core && <span class="tag">Core</span>}
              {solved && <b class="good">✓ Solved</b>}
              {solved && <code>{flagOf(workshop, challenge)}</code>}
              {!solved && solvedAnotherRevision(attempts, workshop, challenge) && (
                <small>Revised since you solved it</small>
              )}
            </p>
          </li>
        );
      })}
    </ol>
  );
}

function Score({ coursework: { workshop, attemptAt }, name }: { coursework: Coursework; name: string }): JSX.Element {
  const { challenges } = workshop.pack;
  const solved = challenges.map((challenge) => attemptAt(challenge).solved);
  const core = solved.filter((_, index) => challenges[index]?.core);
  const code = completionCode(workshop, name, solved);
  return (
    <>
      <h2>
        {solved.filter(Boolean).length} of {solved.length} solved
        {core.length > 0 && `, ${core.filter(Boolean).length} of ${core.length} core`}
      </h2>
      {solved.includes(true) && name === '' && <p>Enter your name above to get a completion code.</p>}
      {solved.includes(true) && name !== '' && (
        <p class="row">
          Completion code: <Copyable text={code} label="Copy code" />
          <span class="quiet">
            Hand it in: your name is inside it. It is no proof against cheating: this page makes the code.
          </span>
        </p>
      )}
    </>
  );
}
