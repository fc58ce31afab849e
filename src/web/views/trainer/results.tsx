import type { JSX } from 'preact';
import { useEffect } from 'preact/hooks';
import { plural } from '../../../base/format';
import type { Unread } from '../../../tools/workshop/results';
import { download, fileName } from '../../shell/download';
import { FilePicker, Refusal } from '../../shell/file-button';
import { ResultsTable } from './results-table';
import { NotReady, type SheetProps } from './sheet-parts';
import { type HandIns, useHandIns } from './use-hand-ins';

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
        <span>Paste names and codes, a learner to a line, or drop progress files and lists anywhere on this page</span>
        <textarea
          rows={8}
          spellcheck={false}
          placeholder="Ada Lovell, KV-2B-04C7E1"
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
