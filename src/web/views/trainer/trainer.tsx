import './trainer.css';
import type { FunctionComponent, JSX, RefObject } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import format from '../../../../docs/challenges.md';
import defences from '../../../../docs/defences.md';
import fleets from '../../../../docs/fleets.md';
import handout from '../../../../docs/handout.md';
import scenarios from '../../../../docs/scenarios.md';
import guide from '../../../../docs/workshop.md';
import standard from '../../../../public/workshop/standard.json';
import starter from '../../../../public/workshop/starter.json';
import { downloadJson } from '../../shell/download';
import { isOneFile, ONE_FILE_NAME } from '../../shell/edition';
import { FRESH_STAGE, type Navigation, type Route } from '../../shell/route/route';
import { NameField, Notices, OwnChallenges } from '../workshop/class-setup';
import { SelfCheck } from '../workshop/self-check';
import type { Classroom } from '../workshop/use-classroom';
import { AnswerKey } from './answer-key';
import { Results } from './results';
import { SetUp } from './set-up';
import { Manual, NotReady, type SheetProps } from './sheet-parts';
import { Worksheet } from './worksheet';

type Sheet = Route['sheet'];
type Tabs = [Sheet, string][];

const TASKS: Tabs = [
  ['class', 'Set up'],
  ['results', 'Results'],
  ['own', 'Write your own'],
];
const PAPERS: Tabs = [
  ['guide', 'Guide'],
  ['worksheet', 'Worksheet'],
  ['key', 'Answer key'],
  ['handout', 'Handout'],
  ['check', 'Laptop check'],
];
const BY_CLASS: Partial<Record<Sheet, FunctionComponent<SheetProps>>> = {
  class: SetUp,
  results: Results,
  worksheet: Worksheet,
  key: AnswerKey,
};

/** A key takes seconds to work out, so none is begun for each letter of a class code. */
const TYPING_MS = 300;

export function Trainer({
  classroom,
  navigation: { route, go },
}: {
  classroom: Classroom;
  navigation: Navigation;
}): JSX.Element {
  const { progress, update } = classroom;
  const { sheet } = route;
  const article = useRef<HTMLElement>(null);
  const [printWaits, askToPrint] = usePrint(article);
  const tabs = (names: Tabs): JSX.Element[] =>
    names.map(([name, label]) => (
      <button
        key={name}
        type="button"
        class={name === sheet ? 'primary' : ''}
        aria-current={name === sheet}
        onClick={() => go({ sheet: name })}
      >
        {label}
      </button>
    ));
  const ClassSheet = BY_CLASS[sheet];
  return (
    <main class="paper trainer">
      <div class="row setup screen-only">
        <NameField label="Class code" value={progress.classCode} onInput={(classCode) => update({ classCode })} />
        <OwnChallenges classroom={classroom} />
        <button type="button" onClick={() => go({ ...FRESH_STAGE, view: 'story', scene: 'harm', present: true })}>
          Present the story
        </button>
        {!isOneFile && (
          <a href={ONE_FILE_NAME} download>
            Download the one-file edition, for you
          </a>
        )}
      </div>
      <Notices classroom={classroom} />
      <div class="row sheet-tabs screen-only">
        <span class="row">{tabs(TASKS)}</span>
        <nav class="row" aria-label="Trainer’s sheets">
          {tabs(PAPERS)}
        </nav>
        <button type="button" onClick={askToPrint}>
          {printWaits ? 'Preparing…' : 'Print'}
        </button>
      </div>
      <article ref={article} class={`card sheet sheet-${sheet}`}>
        {ClassSheet && <ForThisClass Sheet={ClassSheet} classroom={classroom} />}
        {sheet === 'guide' && <Manual html={guide} />}
        {sheet === 'handout' && <Manual html={handout} />}
        {sheet === 'own' && <WriteYourOwn />}
        {sheet === 'check' && <SelfCheck saving={!classroom.discardUnreadable} />}
      </article>
    </main>
  );
}

/** Shows a sheet only once its challenges are those of the class code that it will bear. */
function ForThisClass({
  Sheet,
  classroom,
}: {
  Sheet: FunctionComponent<SheetProps>;
  classroom: Classroom;
}): JSX.Element {
  const { progress, coursework, current } = classroom;
  const [settled, setSettled] = useState(progress.classCode);
  useEffect(() => {
    const timer = setTimeout(setSettled, TYPING_MS, progress.classCode);
    return () => clearTimeout(timer);
  }, [progress.classCode]);
  if (!current || settled !== progress.classCode) return <NotReady />;
  if (!coursework) return <p>There is nothing to show until the challenges work for this class.</p>;
  return <Sheet workshop={coursework.workshop} classCode={settled.trim()} />;
}

const REFERENCES = {
  Scenarios: scenarios,
  'Faults, defences and their keys': defences,
  'Fleets, caches and pulls': fleets,
};

/** All that is needed to write a challenge file with no network. */
function WriteYourOwn(): JSX.Element {
  return (
    <>
      <p class="row screen-only">
        <button type="button" class="primary" onClick={() => downloadJson('starter challenges', '.json', starter, 2)}>
          Download the starter file
        </button>
        <button type="button" onClick={() => downloadJson('standard challenges', '.json', standard, 2)}>
          Download the standard set
        </button>
      </p>
      <Manual html={format} />
      <h2>What a run may hold</h2>
      {Object.entries(REFERENCES).map(([title, html]) => (
        <details key={title}>
          <summary>{title}</summary>
          <Manual html={html} />
        </details>
      ))}
    </>
  );
}

/** Whether a print is waiting, and how to ask for one. It starts once nothing in the sheet is busy. */
function usePrint(sheet: RefObject<HTMLElement | null>): [waiting: boolean, ask: () => void] {
  const [waiting, setWaiting] = useState(false);
  useEffect(() => {
    const node = sheet.current;
    if (!waiting || !node) return undefined;
    const printIfReady = (): void => {
      if (node.querySelector('[aria-busy=true]')) return;
      observer.disconnect();
      setWaiting(false);
      print();
    };
    const observer = new MutationObserver(printIfReady);
    observer.observe(node, { childList: true, subtree: true, attributes: true });
    printIfReady();
    return () => observer.disconnect();
  }, [waiting]);
  return [waiting, () => setWaiting(true)];
}
