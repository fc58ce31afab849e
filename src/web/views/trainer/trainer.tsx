import type { JSX } from 'preact';
import handout from '../../../../docs/handout.md';
import guide from '../../../../docs/workshop.md';
import { isOneFile, ONE_FILE_NAME } from '../../shell/edition';
import { FRESH_STAGE, type Navigation, type Route, SHEETS } from '../../shell/route/route';
import { NameField, OwnChallenges } from '../workshop/class-setup';
import { SelfCheck } from '../workshop/self-check';
import type { Classroom } from '../workshop/use-progress';
import { AnswerKey, Worksheet } from './sheets';

const NAMES: Record<Route['sheet'], string> = {
  guide: 'Guide',
  worksheet: 'Worksheet',
  key: 'Answer key',
  handout: 'Handout',
  check: 'Laptop check',
};

export function Trainer({
  classroom,
  navigation: { route, go },
}: {
  classroom: Classroom;
  navigation: Navigation;
}): JSX.Element {
  const { workshop, progress, update, notice } = classroom;
  const { sheet } = route;
  const document = sheet === 'guide' ? guide : sheet === 'handout' ? handout : undefined;
  return (
    <main class="paper trainer">
      <div class="row setup screen-only">
        <NameField label="Class code" value={progress.classCode} onInput={(classCode) => update({ classCode })} />
        <OwnChallenges classroom={classroom} />
        <button type="button" onClick={() => go({ ...FRESH_STAGE, view: 'story', scene: 'outcome', present: true })}>
          Present the story
        </button>
        {!isOneFile && (
          <a href={ONE_FILE_NAME} download>
            Download the one-file edition
          </a>
        )}
      </div>
      {notice && (
        <p class="notice warn screen-only" role="alert">
          {notice}
        </p>
      )}
      <nav class="row sheet-tabs screen-only" aria-label="Trainer’s sheets">
        {SHEETS.map((name) => (
          <button
            key={name}
            type="button"
            class={name === sheet ? 'primary' : ''}
            aria-current={name === sheet}
            onClick={() => go({ sheet: name })}
          >
            {NAMES[name]}
          </button>
        ))}
        <button type="button" onClick={() => print()}>
          Print
        </button>
      </nav>
      <article class={`card sheet ${sheet}`}>
        {/* The project's own docs, turned into HTML by the build. */}
        {document && <div dangerouslySetInnerHTML={{ __html: document }} />}
        {sheet === 'worksheet' && <Worksheet workshop={workshop} classCode={progress.classCode} />}
        {sheet === 'key' && <AnswerKey workshop={workshop} classCode={progress.classCode} />}
        {sheet === 'check' && <SelfCheck saving={!classroom.discardUnreadable} />}
      </article>
    </main>
  );
}
