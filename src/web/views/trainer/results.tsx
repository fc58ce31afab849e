import './results.css';
import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { plural } from '../../../base/format';
import { printable } from '../../../base/printable';
import type { Workshop } from '../../../tools/workshop/entries';
import type { ClassResults, Learner, Source, Unread } from '../../../tools/workshop/results';
import type { Pack } from '../../../tools/workshop/schema';
import { download, fileName } from '../../shell/download';
import { bytesToLimit, FilePicker, Refusal } from '../../shell/file-button';
import { useRemembered } from '../../shell/hooks/use-remembered';
import { lab } from '../../worker/client';
import { NotReady, type SheetProps } from './sheet-parts';

export function Results({ workshop, classCode }: SheetProps): JSX.Element {
  const handIns = useHandIns(workshop);
  const { results } = handIns;
  return (
    <>
      <h1>Results: {classCode ? `class ${classCode}` : 'no class code'}</h1>
      <Inbox handIns={handIns} />
      <Refusal lines={handIns.refusals} />
      {!results || results instanceof Error ? (
        <NotReady failure={results} />
      ) : (
        <>
          <p class="row tabs">
            <b role="status">
              {plural(results.learners.length, 'learner')}
              {results.unread.length > 0 && <span class="bad">, and {results.unread.length} not counted</span>}
            </b>
            <button
              type="button"
              class="primary screen-only"
              disabled={results.learners.length === 0}
              onClick={() => download(fileName(`results ${classCode}`, '.csv'), results.csv, 'text/csv')}
            >
              Save as CSV
            </button>
          </p>
          {results.learners.length > 0 && <ResultsTable learners={results.learners} pack={workshop.pack} />}
          {results.unread.length > 0 && <NotCounted unread={results.unread} />}
        </>
      )}
    </>
  );
}

function Inbox({ handIns: { pasted, files, refusals, paste, add, clear } }: { handIns: HandIns }): JSX.Element {
  // Anywhere on the page, or a drop that missed the box would open the file in place of the results.
  useEffect(() => {
    const onDrag = (event: DragEvent): void => {
      if (!event.dataTransfer?.types.includes('Files')) return;
      event.preventDefault();
      if (event.type === 'drop') void add([...event.dataTransfer.files]);
    };
    const listening = new AbortController();
    for (const type of ['dragover', 'drop'] as const) addEventListener(type, onDrag, listening);
    return () => listening.abort();
  }, []);
  return (
    <div class="inbox screen-only">
      <label class="field">
        <span>
          Paste completion codes, alone or in a chat’s log or a form’s export, or drop progress files and lists anywhere
          on this page
        </span>
        <textarea
          rows={8}
          spellcheck={false}
          placeholder="KV-2B-04C7E1-NIFSGC"
          value={pasted}
          onInput={(event) => paste(event.currentTarget.value)}
        />
      </label>
      <p class="row">
        <FilePicker label="Add files…" multiple onFiles={add} />
        <button type="button" disabled={pasted === '' && files.length + refusals.length === 0} onClick={clear}>
          Clear
        </button>
        <small>
          {files.length > 0 && `${plural(files.length, 'file')} added. `}A reload forgets these, so save the CSV.
        </small>
      </p>
    </div>
  );
}

function NotCounted({ unread }: { unread: Unread[] }): JSX.Element {
  return (
    <>
      <h2>Not counted</h2>
      <ul class="not-counted">
        {unread.map(({ place, text, reason }, index) => (
          <li key={index}>
            <b>{place}</b> {text && <code>{text}</code>}
            <p class="bad">{reason}</p>
          </li>
        ))}
      </ul>
    </>
  );
}

function ResultsTable({ learners, pack: { challenges } }: { learners: Learner[]; pack: Pack }): JSX.Element {
  const core = challenges.filter((challenge) => challenge.core).length;
  return (
    <>
      <small class="scroll-cue">Scroll sideways for every challenge →</small>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll it */}
      <section class="score-frame" tabIndex={0} aria-label="Who solved what">
        <table class="scores">
          <thead>
            <tr>
              <th scope="col">Learner</th>
              <th scope="col">Solved</th>
              <th scope="col">Core</th>
              {challenges.map(({ id, title }, index) => (
                <th key={id} scope="col" title={title}>
                  {index + 1}
                </th>
              ))}
              <th scope="col">Hints</th>
            </tr>
          </thead>
          <tbody>
            {learners.map(({ name, solved, hints, notes, places }, row) => (
              <tr key={row}>
                <th scope="row" title={places.join('; ')}>
                  {printable(name) || 'No name'}
                  {notes.map((note) => (
                    <small key={note}>{note}</small>
                  ))}
                </th>
                <td>
                  <b>{solved.filter(Boolean).length}</b>
                </td>
                <td>
                  {solved.filter((done, index) => done && challenges[index]?.core).length}/{core}
                </td>
                {solved.map((done, index) => (
                  <td key={index} class={done ? 'good' : 'quiet'}>
                    {done ? '✓' : '·'}
                  </td>
                ))}
                <td>{hints ?? '–'}</td>
              </tr>
            ))}
          </tbody>
          <tfoot>
            <tr>
              <th scope="row" colSpan={3}>
                Solved by
              </th>
              {challenges.map(({ id }, index) => (
                <td key={id}>{learners.filter(({ solved }) => solved[index]).length}</td>
              ))}
              <td />
            </tr>
          </tfoot>
        </table>
      </section>
      <p>
        <small>
          {challenges.map(({ title }, index) => `${index + 1}\u00a0${title}`).join(' · ')}. Only a progress file counts
          hints. Neither it nor a code is proof against cheating.
        </small>
      </p>
    </>
  );
}

/** Waits out a burst of typing. */
const SETTLE_MS = 150;

interface HandIns {
  pasted: string;
  files: Source[];
  /** Why some files that were given are not among those. */
  refusals: string[];
  /** Undefined while they are being read. */
  results: ClassResults | Error | undefined;
  paste(text: string): void;
  add(files: File[]): Promise<void>;
  clear(): void;
}

const NOTHING = { pasted: '', files: [] as Source[], refusals: [] as string[] };

/** What the class handed in. It outlives the sheet, and is read again for each class code and set of challenges. */
function useHandIns(workshop: Workshop): HandIns {
  const [given, change] = useRemembered('hand-ins', NOTHING);
  const [read, setRead] = useState<{ given: typeof given; workshop: Workshop; results: ClassResults | Error }>();
  useEffect(() => {
    const pasted =
      given.pasted.trim() === '' ? [] : [{ name: 'Pasted', bytes: new TextEncoder().encode(given.pasted) }];
    const timer = setTimeout(async () => {
      const results = await lab.classResults(workshop, [...pasted, ...given.files]).catch((error: Error) => error);
      setRead({ given, workshop, results });
    }, SETTLE_MS);
    return () => clearTimeout(timer);
  }, [given, workshop]);
  return {
    ...given,
    results: read?.given === given && read.workshop === workshop ? read.results : undefined,
    paste: (pasted) => change((before) => ({ ...before, pasted })),
    clear: () => change(() => NOTHING),
    async add(chosen) {
      const opened = await Promise.all(chosen.map(sourceOf));
      change((before) => ({
        ...before,
        files: [...before.files, ...opened.filter((file) => typeof file !== 'string')],
        refusals: [...before.refusals, ...opened.filter((file) => typeof file === 'string')],
      }));
    },
  };
}

async function sourceOf(file: File): Promise<Source | string> {
  try {
    return { name: file.name, bytes: await bytesToLimit(file) };
  } catch {
    return `${file.name} could not be opened. If it is a folder, drop the files that are in it.`;
  }
}
